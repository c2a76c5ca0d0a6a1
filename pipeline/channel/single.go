package channel

import (
	"context"
	"errors"
	"fmt"
	"io"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// ErrRejected is in the error of a mail whose address the server will never take.
var ErrRejected = errors.New("the address is refused")

// Mail sends one mail on a connection of its own. values holds the fields that the settings name.
func Mail(ctx context.Context, settings config.Channel, id string, values map[string]string) error {
	sender, err := openMailer(settings)
	if err != nil {
		return err
	}
	defer sender.Close()
	var row rows.Row
	batch := Batch{Size: 1, KeyAt: -1, People: func(use func([]byte, rows.Row) error) error { return use([]byte(id), row) }}
	for name, value := range values {
		batch.Fields, row = append(batch.Fields, model.Column{Name: name}), append(row, []byte(value))
	}
	receipt, err := sender.Send(ctx, batch)
	if err != nil || len(receipt.Problems) == 0 {
		return err
	}
	problem := receipt.Problems[0]
	if problem.Outcome == model.OutcomeRejected {
		return fmt.Errorf("%w: %s", ErrRejected, problem.Reason)
	}
	return errors.New(problem.Reason)
}

// Post sends one JSON body as a webhook channel would, and gives the start of the answer, also of one that refuses.
func Post(ctx context.Context, settings config.Channel, id string, text []byte) (answer []byte, _ error) {
	w, err := newWebhook(settings)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	body := newPayload()
	defer body.release()
	body.text = append(body.text[:0], text...)
	ctx, cancel := within(ctx, settings.Timeout.Duration)
	defer cancel()
	response, _, err := w.post(ctx, model.BatchID(id), body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, drainBytes))
	if response.StatusCode/100 != 2 {
		return answer, w.refusal(response)
	} else if err != nil {
		return nil, w.lost(ctx, err)
	}
	return answer, nil
}
