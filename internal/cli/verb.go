package cli

import (
	"context"

	"github.com/spf13/cobra"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

// remote holds the flags that the verbs of one group share.
type remote struct {
	connection
	json bool
}

func (r *remote) group(cmd *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	r.addFlags(cmd.PersistentFlags())
	cmd.PersistentFlags().BoolVar(&r.json, "json", false, "print the API's object as JSON")
	return group(cmd, verbs...)
}

// call is one run of a verb.
type call struct {
	printer
	api  *client.Client
	args []string
}

// verb makes cmd connect and then run.
func (r *remote) verb(cmd *cobra.Command, run func(context.Context, call) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		api, err := r.connect()
		if err != nil {
			return err
		}
		return run(cmd.Context(), call{printer{json: r.json}, api, args})
	}
	return cmd
}

// verbOn is remote.verb for a command whose first argument names what it works on.
func verbOn[T any](r *remote, cmd *cobra.Command, find func(call, context.Context, string) (T, error), run func(context.Context, call, T) error) *cobra.Command {
	return r.verb(cmd, func(ctx context.Context, c call) error {
		found, err := find(c, ctx, c.args[0])
		if err != nil {
			return err
		}
		return run(ctx, c, found)
	})
}

// nameVerb is a verb that hands its one argument to the API, and prints the answer as text words it.
func nameVerb[Name ~string, T any](r *remote, cmd *cobra.Command, ask func(*client.Client, context.Context, Name) (T, error), text func(T) table) *cobra.Command {
	return r.verb(cmd, func(ctx context.Context, c call) error {
		answer, err := ask(c.api, ctx, Name(c.args[0]))
		if err != nil {
			return err
		}
		return c.print(answer, text(answer))
	})
}

// listVerb is a verb that prints the page which its flags put into filter.
func listVerb[Filter, T any](r *remote, cmd *cobra.Command, list func(*client.Client, context.Context, Filter) (model.List[T], error), filter *Filter,
	header []string, cells func(T) []string,
) *cobra.Command {
	return listAllVerb(r, cmd, func(api *client.Client, ctx context.Context) (model.List[T], error) { return list(api, ctx, *filter) }, header, cells)
}

// listAllVerb is listVerb for a list that has no filter.
func listAllVerb[T any](r *remote, cmd *cobra.Command, list func(*client.Client, context.Context) (model.List[T], error), header []string, cells func(T) []string) *cobra.Command {
	return r.verb(cmd, func(ctx context.Context, c call) error {
		page, err := list(c.api, ctx)
		if err != nil {
			return err
		}
		return printList(c.printer, page, header, cells)
	})
}
