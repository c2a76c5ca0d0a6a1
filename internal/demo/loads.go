package demo

import (
	"context"
	"fmt"

	"crowdpick/internal/model"
)

// membersLoad fills the profiles.
const membersLoad model.LoadName = "members"

const loadsText = `
[loads.members]
from.source = "user_info"
fields = { age = "age", city = "city", interests = "interests", last_login = "last_login", mobile = "mobile", score = "score" }
types = { interests = "list" }
time = "03:00"

[loads.orders]
from.source = "orders"
fields = { last_product = "product", last_paid_at = "paid_at" }
where = '{"field":"paid_at","operator":"notNull"}'
updated_at = "paid_at"
cron = "*/5 * * * *"
`

// showLoads fills the profiles from the shop's tables, and returns when that is done.
func (d *Demo) showLoads(ctx context.Context) error {
	for _, name := range []model.LoadName{membersLoad, "orders"} {
		load, err := d.api.Load(ctx, name)
		if err == nil && !load.Latest().Open() && !load.Paused {
			load, err = d.api.RunLoad(ctx, model.RunLoad{Name: name})
		}
		if err == nil {
			load, err = d.api.WaitLoad(ctx, load, func(model.Load) {})
		}
		if err != nil {
			return err
		} else if load.Latest().Status == model.LoadFailed {
			return fmt.Errorf("load %s: %s", name, load.Latest().Remark)
		}
	}
	return nil
}
