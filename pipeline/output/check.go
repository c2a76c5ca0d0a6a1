package output

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/route"
)

// Check implements route.Outputs.
func (o *Outputs) Check(spec model.RouteSpec) error {
	if err := cmp.Or(checkLimit(spec.Limit), checkFields(spec)); err != nil {
		return err
	}
	name, isChannel := spec.Output.Channel()
	cfg := o.Config.Get()
	switch _, known := cfg.Channels[name]; {
	case spec.Output == model.OutputMessage && cfg.Messages == nil:
		return model.Invalid("output", "the config has no [messages] section, so nothing would be sent; add one and reload")
	case isChannel && !known:
		return model.OneOf("output", "output", name, append(cfg.ChannelNames(), model.ChannelName(model.OutputProfile), model.ChannelName(model.OutputMessage)))
	}
	if err := o.Policies.Check(policy.Request{Policies: policy.Names(cfg.Channels[name].Policy, ""), Messaging: model.Messaging{Type: spec.Type}}); err != nil {
		return model.Invalid("type", "%s", strings.TrimSuffix(strings.TrimPrefix(err.Error(), "type: "), ", or a typeColumn"))
	}
	if len(spec.Mapping) == 0 {
		return nil // What an event has is known only when it comes.
	}
	return o.checkMapped(spec)
}

func checkFields(spec model.RouteSpec) error {
	unmapped := func(path string) bool {
		head, _, _ := strings.Cut(path, ".")
		return len(spec.Mapping) > 0 && spec.Mapping[path] == "" && spec.Mapping[head] == ""
	}
	mapped := slices.Sorted(maps.Keys(spec.Mapping))
	if spec.Key != "" && unmapped(spec.Key) {
		return model.Invalid("key", "%s", model.Unknown("field of the mapping", spec.Key, mapped))
	}
	for _, path := range slices.Sorted(maps.Keys(spec.Kinds)) {
		if err := model.OneOf("kinds."+path, "kind", spec.Kinds[path], model.PersonalKinds); err != nil {
			return err
		} else if unmapped(path) {
			return model.Invalid("kinds", "%s", model.Unknown("field of the mapping", path, mapped))
		}
	}
	return nil
}

// checkMapped tries the output on an event that has every field of the mapping. A field may turn out to be an object
// that holds what is needed, so a mapping with a key or kinds below its top is left to be judged event by event.
func (o *Outputs) checkMapped(spec model.RouteSpec) error {
	fields := map[string]any{}
	for name := range spec.Mapping {
		fields[name] = "1"
	}
	for _, path := range append(slices.Collect(maps.Keys(spec.Kinds)), spec.Key) {
		if path != "" && fields[path] == nil {
			return nil
		}
	}
	reader := o.readerOf(spec)
	to, err := o.open(spec, reader)
	if err != nil {
		return err
	}
	defer to.Return()
	c := &call{Outputs: o, route: model.Route{RouteSpec: spec}, limit: limitOf(spec), sink: to, reader: reader, recorded: true}
	sample := []*item{{Event: &route.Event{Fields: fields}}}
	if _, isChannel := spec.Output.Channel(); isChannel {
		if err = to.check(sample[0]); err == nil {
			_, err = c.openGate(sample)
		}
	} else if who := c.reader.subject(sample[0]); who.Key == "" && (spec.Output == model.OutputMessage || who.text(model.ProfileDevice) == "") {
		err = errNoUser
	}
	if err == nil && c.limit.oncePer > 0 && c.reader.subject(sample[0]).Addressee == (model.Addressee{}) {
		return model.Invalid("key", "is missing, and oncePer must know who an event is about; name the mapping's field that says so")
	} else if err != nil {
		return model.Invalid("mapping", "%v", err)
	}
	return nil
}
