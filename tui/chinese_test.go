package tui

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// alone keeps a test that changes the language apart from others: Setenv refuses to run in a parallel one.
func alone(t *testing.T) {
	t.Setenv("CROWDPICK_LANGUAGE", "")
	t.Cleanup(func() { lang.Use(model.English) })
}

func TestTheStatusesHaveTheirAgreedChineseNames(t *testing.T) {
	alone(t)
	lang.Use(model.Chinese)
	for i, want := range strings.Fields("队列中 提取中 提取完成 提取失败 去重中 去重完成") {
		if got := display.StatusWord(model.PullStatus(i + 1)); got != want {
			t.Errorf("pullStatus %d is %s, not %s", i+1, got, want)
		}
	}
	for i, want := range strings.Fields("未推送 推送中 推送成功 推送失败 定时推送 推送结束") {
		if got := display.StatusWord(model.PushStatus(i)); got != want {
			t.Errorf("pushStatus %d is %s, not %s", i, got, want)
		}
	}
}

func TestTheConsoleFollowsTheServersLanguageUnlessToldOtherwise(t *testing.T) {
	alone(t)
	s := newSite(t, "")
	s.stop()
	s.top = `language = "zh"`
	s.start("127.0.0.1:0")
	s.settled(s.rule("Overview"), "Packages")
	c := s.console()
	c.press("3")
	c.see("[3 人群包]", "▸ Packages ✓ 3 提取完成", "Overview")
	c.press(":schedules", "enter")
	c.see("[6 定时任务]")
	c.press(":队列", "enter")
	c.see("[2 队列]")
	s.consoleAs(adminToken, Options{Language: model.English}).see("[1 Overview]")
}

var (
	latinWord = regexp.MustCompile(`[A-Za-z]{2,}`)
	// foreignText is what the server words or spells.
	foreignText = regexp.MustCompile(strings.Join([]string{
		`/packages/\S*`, `https?://\S+`, `P\d{6}-\w+`, `\d+-\w+-\d+`, `[0-9a-f]{20,}`, `run-\d+-left-out`, `\[messages\]`, `\b[a-z]+\.[a-zA-Z]+`, // paths, codes, ids, hashes and audit actions
		`(SELECT|FROM|WHERE|ORDER BY) [^│]*`, `"\w+": [^│]*`, `✓ (store|local files|database|source|channel)[^│\n]*`, // SQL, JSON and health
		`┌ [a-z]+│`,                                              // a name that a dialog half covers
		`crowdpick/\w+/ALL[^│]*`, `bizType`, `A passing failure`, // the default strategies
		`people where[^│]*`, `dedup by`, `slot people`, `push 1 to sms`, `2 of 2 delivered`, `every day at`, `Asia/\w+`, `version 1`,
	}, "|"))
	// sameInChinese are the names of keys, the test's data, and terms that Chinese keeps.
	sameInChinese = strings.Fields(`enter esc tab space shift pgdn pgup crowdpick ops people id ID name city mobile sms twin Li
		SQL JSON SHA CSV TSV csv xlsx gbk UNION INTER DIFF EDITOR Cron cron YYYY MM DD Asia Shanghai rule date time now tomorrow by NAME action ACTION
		loads CITY MOBILE daily normal calls webhook retry system crm integer text phone`)
)

// The harness holds each frame to the window's width.
func TestNoScreenKeepsAnEnglishWordInChinese(t *testing.T) {
	alone(t)
	s, _ := newPushSite(t)
	rule := s.repeating("会员", model.PushDaily)
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule.RuleID, Time: "08:00", Pushes: []model.FollowingPush{{Channel: "sms"}}}))
	s.settled(rule, "春季")
	c := s.consoleAs(adminToken, Options{Language: model.Chinese})
	c.press("3")
	c.see("0 未推送")
	c.press("p", "enter")
	c.see("[ 取消 ]")
	c.press("tab", "enter")
	c.see("推送结束")
	for _, size := range [][2]int{{80, 24}, {160, 48}} {
		c.resize(size[0], size[1])
		for _, step := range []struct{ keys, shown string }{
			{"1", "6 去重完成"}, {"?", "通用"}, {"esc 2", "槽位 0/1"}, {":", "前往该页面"},
			{"esc 3", "春季"}, {">", "排序依据"}, {"esc A", "执行运算"}, {"esc p", "确认之前"}, {"esc t", "你自己"}, {"esc w", "不脱敏"},
			{"esc d", "永久删除"}, {"esc n", "上传人群包"}, {"esc enter", "时间线"}, {"esc 4", "会员"}, {"m", "优先级"},
			{"esc H", "保存时间"}, {"esc p", "漏斗"}, {"esc enter", "运行记录"}, {"esc e", "前提"}, {"?", "撤销"},
			{"esc esc 5", "推送结束"}, {"enter", "回执已齐"}, {"D", "已送达"}, {"f", "显示哪些人"}, {"esc esc esc W", "没有被拦截"},
			{"esc M", "没有搁置"}, {"esc 6", "每天 08:00"}, {"m", "此操作会触达用户。运行后将推送到 sms"}, {"esc d", "已安排的推送"},
			{"esc e", "时区"}, {"esc enter", "周一"}, {"esc :person enter", "查找人员"}, {"2 enter", "1 个包含此人"},
			{"esc :unknown enter", "都有策略匹配"}, {"esc :alerts enter", "未设置"}, {"e", "每日上限"}, {"esc enter", "还没有告警"},
			{"esc esc :strategies enter", "-10"}, {"=", "对比"}, {"esc H", "版本"},
			{"esc esc :policies enter", "还没有触达政策"}, {"n", "身份列"}, {"esc esc :unsubscribes enter", "还没有人退订"}, {"u", "撤销退订"},
			{"esc esc :audiences enter", "还没有受众"}, {"i", "新受众"}, {"esc #", "还没有画像标签"}, {"n", "个人信息"}, {"esc", "画像标签"},
			{"esc esc :audit enter", "操作人"},
			{"esc :Loads enter", "还没有导入任务"},
			{"esc :Routes enter", "还没有路由"}, {"M", "没有事件失败"}, {"esc", "还没有路由"},
			{"esc :Sources enter", "字段"}, {"esc :Channels enter", "每批"},
			{"esc :Data enter V", "未发现问题"}, {"esc", "[6 定时任务]"},
		} {
			seeInChinese(t, c, step.keys, step.shown)
		}
	}
}

// seeInChinese presses some keys, and holds that the screen then has a text and no English word.
func seeInChinese(t *testing.T, c *console, keys, shown string) {
	t.Helper()
	c.press(strings.Fields(keys)...)
	c.see(shown)
	c.miss("加载中")
	screen := c.screen()
	left := slices.DeleteFunc(latinWord.FindAllString(foreignText.ReplaceAllString(screen, ""), -1), func(word string) bool {
		return slices.Contains(sameInChinese, word)
	})
	if len(left) > 0 {
		t.Errorf("%q leaves %q in:\n%s", keys, left, screen)
	}
}

func TestTheMessageAndHourlyScreensKeepNoEnglishWordInChinese(t *testing.T) {
	alone(t)
	s := newSite(t, fmt.Sprintf("[channels.sms]\nkind = 'webhook'\nurl = %q\n[messages]\nsource = 'people'\naddress = 'mobile'\nchannel = 'sms'\n", gatewayURL(t)))
	must(s.api.AddMessages(t.Context(), json.RawMessage(`{"userId": 1, "type": "私信"}`), json.RawMessage(`{"userId": 99, "type": "私信"}`)))
	c := s.consoleAs(adminToken, Options{Language: model.Chinese})
	seeInChinese(t, c, ":每小时任务 enter", "还没有运行过")
	seeInChinese(t, c, "m", "立即运行")
	seeInChinese(t, c, "tab enter", "已完成")
	for _, size := range [][2]int{{80, 24}, {160, 48}} {
		c.resize(size[0], size[1])
		for _, step := range [][2]string{
			{"enter", "第 1 次运行"}, {"f", "未打包的消息"}, {"w", "全部导出"},
			{"esc :待发消息 enter", "待发送"}, {"d", "丢弃后无法找回"}, {"esc :每小时任务 enter", "已完成"},
		} {
			seeInChinese(t, c, step[0], step[1])
		}
	}
}
