package channel

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
)

func TestJoinedBatchesGetTheirOwnProblemsAndShareAFailure(t *testing.T) {
	for failure, want := range map[error]string{
		nil:                "[[{1 failed b}] <nil> [{0 failed b} {2 failed b}] <nil> [{0 failed b}] <nil>] 2",
		errors.New("lost"): "[[] lost [] lost [] lost] 2",
	} {
		synctest.Test(t, func(t *testing.T) {
			var js joints
			var got []string
			free, hands := make(chan struct{}), 0
			// The third does not fit beside the others. A message with the body b is refused.
			for i, bodies := range []string{"ab", "bab", "b"} {
				var messages []message
				for _, body := range []byte(bodies) {
					messages = append(messages, message{body: []byte{body}})
				}
				got = append(got[:i:i], "")
				go func() {
					problems, err := js.send(t.Context(), messages, true, 5, func(gather func() []message) (problems []Problem, _ error) {
						hands++
						if <-free; failure != nil {
							return nil, failure
						}
						for at, m := range gather() {
							if string(m.body) == "b" {
								problems = append(problems, Problem{at, "failed", "b"})
							}
						}
						return problems, nil
					})
					got[i] = fmt.Sprint(problems, err)
				}()
				synctest.Wait()
			}
			close(free)
			synctest.Wait()
			if all := fmt.Sprint(got, hands); all != want {
				t.Errorf("got %s, want %s", all, want)
			}
		})
	}
}
