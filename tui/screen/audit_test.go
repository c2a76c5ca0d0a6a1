package screen

import (
	"testing"

	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

func TestTheAuditMarksEveryDisclosure(t *testing.T) {
	for action, want := range map[model.AuditAction]bool{
		"package.downloaded": true, "package.revealed": true, "push.exported": true, "push.revealed": true, "person.revealed": true,
		"policy.revealed": true, "messages.revealed": true, "messages.exported": true, "profile.revealed": true, "route.revealed": true,
		"route.deliveriesRevealed": true, "unsubscribe.revealed": true, "data.backedUp": true,
		"person.explained": false, "rule.added": false,
	} {
		if discloses(action) != want {
			t.Errorf("%s is a disclosure: got %v", action, !want)
		}
	}
}

func TestAnAuditEntryLeadsToTheScreenOfItsKind(t *testing.T) {
	log := newAudit(&desk{&ui.Env{}})
	for action, leads := range map[model.AuditAction]bool{"route.added": true, "strategy.updated": true, "queue.paused": true, "person.explained": false} {
		if why := log.openTarget(model.AuditEntry{Action: action}).Why; (why == "") != leads {
			t.Errorf("opening %s gives %q", action, why)
		}
	}
}
