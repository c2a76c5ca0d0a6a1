package screen

import (
	"context"
	"slices"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// pushDetail tells one push's whole story.
type pushDetail struct {
	detail[model.Push]
}

func newPushDetail(d *desk, known model.Push) *pushDetail {
	fetch := func(ctx context.Context) (model.Push, error) { return d.API.Push(ctx, known.PushID) }
	return &pushDetail{newDetail(d, known, fetch)}
}

func (p *pushDetail) Title() string                    { return "#" + pushID(p.data.Value) + " " + pushName(p.data.Value) }
func (p *pushDetail) Follows(change model.Change) bool { return change.PushID == p.data.Value.PushID }
func (p *pushDetail) Polls() bool                      { return isSending(p.data.Value) || p.data.Value.Counts.Awaiting > 0 }

func (p *pushDetail) Actions() []ui.Action {
	return slices.Concat(p.desk.pushActions(p.data.Value), p.Pane.Actions())
}

func (p *pushDetail) View(width, height int) []string {
	d, push := p.desk, p.desk.LivePush(p.data.Value)
	return p.draw(p.Title(), width, height, func(doc *widget.Doc) {
		doc.Field(lang.T("Status"), d.pushState(push))
		d.describeNext(doc, push)
		describeOutcomes(doc, push.Counts)
		if push.Funnel != nil {
			doc.Heading(lang.T("Funnel"), "")
			drawPolicyFunnel(doc, *push.Funnel, push.Reasons)
		}
		if len(push.Reasons) > 0 {
			doc.Heading(lang.T("Reasons"), "")
			describeReasons(doc, push.Reasons)
		}
	}, func(doc *widget.Doc) {
		doc.Gap()
		doc.Field(lang.T("Package"), widget.Plain(push.PackageName+", "+string(push.PackageCode)))
		channel := string(push.Channel)
		if at := slices.IndexFunc(d.Channels, func(known model.Channel) bool { return known.Name == push.Channel }); at >= 0 {
			channel += ": " + channelWords(d.Channels[at])
		}
		doc.Field(lang.T("Channel"), widget.Plain(channel))
		doc.Field(lang.T("Policy"), widget.Plain(display.Messaging(push.Messaging, push.Policies...)))
		doc.Field(lang.T("Fields"), widget.Plain(fieldWords(push.Fields)))
		doc.Field(lang.T("To"), widget.Plain(unless(push.OnlyNewDays == 0, display.OnlyNew(push.OnlyNewDays))))
		doc.Field(lang.T("Asked"), widget.Plain(lang.F("%s, for %s%s", d.Clock(push.CreatedAt), push.Operator, unless(push.ScheduleID == "", lang.F(", by schedule %s", string(push.ScheduleID))))))
		d.describePushHistory(doc, push)
	})
}
