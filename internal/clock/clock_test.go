package clock

import (
	"testing"
	"time"
)

func rung(ring <-chan struct{}) bool {
	select {
	case <-ring:
		return true
	default:
		return false
	}
}

func TestFakeRingsWhatIsDue(t *testing.T) {
	start := time.Unix(1000, 0)
	fake := NewFake(start)
	past, _ := fake.Alarm(start)
	due, _ := fake.Alarm(start.Add(time.Minute))
	discarded, discard := fake.Alarm(start.Add(time.Minute))
	discard()
	if !rung(past) {
		t.Error("an alarm for now did not ring")
	}
	if fake.Advance(time.Minute - 1); rung(due) {
		t.Error("an alarm rang early")
	}
	if fake.Advance(1); !rung(due) || rung(discarded) {
		t.Errorf("on time, the alarm rang: %t; the discarded one rang: %t", rung(due), rung(discarded))
	}
}
