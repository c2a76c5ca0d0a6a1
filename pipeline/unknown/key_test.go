package unknown

import (
	"regexp"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// Each reason marks in «» what must be masked. Everything else must stay.
var marked = []string{
	"order «E123456789» failed", "order no. «A17» failed", "orderId=«42» is closed", "订单«20260102123456»出票失败", "订单号：«A7»不存在",
	"call «13812345678» failed", "call «+86 138-1234-5678» failed", "call «(555) 123-4567» failed", "call «010-12345678» failed", "手机号«138****5678»是空号",
	"sent to «138xxxx5678», refused", "身份证«11010119900307123X»核验失败", "证件«110101********1234»过期", "passport «EA1234567» expired", "护照«G12345678»无效",
	"550 5.1.1 <«ann.lee+x@example.com»> mailbox full", "邮箱«a****@example.com»无效",
	"user «alice» not found", "user «bob_77» is locked", "username=«qwerty» rejected", "login failed for user «zorro»", "用户«xiaoming88»不存在",
	"Error 1045 (28000): Access denied for user «'ops'@'10.0.0.7'»", `{"userName":"«sky walker»","code":40012}`,
	"train «G1234» is sold out", "no seats on «D301»", "«K9»次列车已停运", "车次«1461»无票",
	"expired at «2026-01-02T15:04:05.123+08:00»", "expired «2026/1/2 9:05»", "due «Jan 2, 2026», not paid", "at «Mon, 02 Jan 2026 15:04:05 GMT»", "«2026年1月2日下午3点20分»的行程冲突",
	"dial tcp «10.2.3.4:3306»: connection refused", "dial tcp «[2001:db8::1]:443»: i/o timeout", "lookup «db-3.prod.internal»: no such host", "POST https://«sms.example.com:8443»/send?«to=1» gave 502",
	"request «123e4567-e89b-12d3-a456-426614174000» timed out after «30.5s»", "«3 of 500» failed",
	"passenger «John Smith» has no ticket", "Passenger «Tariq Okonkwo» Not Found", "refund for «Ngozi Adeyemi» refused", "«ZHANG/SAN» is not on the list", "«Mary» declined", "no route from «New York» to «Beijing»",
	"乘客«张三»已购票", "乘客«王建国»行程冲突", "乘客«张文明»确认失败", "乘客«李娜»身份未核验", "«欧阳娜娜»的证件已过期", "联系人：«赵鑫磊»，余额不足", "旅客«张*三»未通过核验", "«王先生»拒收", "乘客«周杰»、«黄晓明»重复",
	"«北京南»到«上海虹桥»无票", "«广州市»暂不支持", "«杭州东站»停运", "乘客«约翰·史密斯»未登记",
	"手机号«１３８００１３８０００»为空号", "call to «138-xxxx-5678» failed", "bad recipient «mary.jones%40example.com»", "«12月26日下午3点»的车次已停运", "«1月3日上午10点半»的车次已停运",
	"收货地址：«浙江省杭州市西湖区文三路138号5栋302室»无法送达", "no parcel for «221B Baker Street, London NW1 6XE»", "乘客«买买提·艾力»已购票", "name=«wangfang» is blocked",
	"微信号«wxid_ab12cd»不存在", "Passenger «O'Brien, Siobhan» is late", "ticket for «zhang wei» refused", "«驻马店西»无票", "no train from «Leeds» to «York»",

	"user quota exceeded", "user not found", "user suspended", "User Account Locked", "502 Bad Gateway", "Service Unavailable", "ORA-00942: table or view does not exist",
	"errcode=310000", "error code 40000012", "code:404", "failed with 0x80070005", "C1001: no stock", "code D100", "ftp.timeout: no answer", "cannot connect to Redis Cluster",
	"java.net.SocketTimeoutException at Reader.java:120", "std::bad_alloc", "USER_NOT_FOUND", "S3 refused", "100_\\ sure",
	"用户余额不足", "用户余票不足", "用户在黑名单中", "用户在白名单中", "令牌过期", "任务周期错误，错误码：50012345", "内容长度超限", "用户关机", "用户停机", "支付方式不支持", "系统繁忙，请稍后重试",
}

var marks = regexp.MustCompile(`«.*?»`)

func unmarked(reason string) string { return strings.NewReplacer("«", "", "»", "").Replace(reason) }

func TestKeyMasksWhatVariesAndNothingElse(t *testing.T) {
	for _, reason := range marked {
		want := marks.ReplaceAllString(strings.ReplaceAll(reason, "»、«", ""), "<*>")
		if got := Key(unmarked(reason)); got != want {
			t.Errorf("%s: got %s", reason, got)
		}
	}
}

func TestNamesThatNoDictionaryHasMakeOneKey(t *testing.T) {
	for _, form := range []string{"乘客%s已购票", "乘客%s身份核验失败", "订单失败：%s，行程冲突"} {
		want, missed := strings.Replace(form, "%s", "<*>", 1), []string{}
		for _, surname := range "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗" {
			for given := range strings.FieldsSeq("伟 芳 娜 敏 静 强 磊 军 洋 勇 明 平 秀英 建国 志强 晓明 子涵 欣怡 浩然 桂兰 文博 海燕 小红") {
				if reason := strings.Replace(form, "%s", string(surname)+given, 1); Key(reason) != want {
					missed = append(missed, reason+" → "+Key(reason))
				}
			}
		}
		if len(missed) > 0 {
			t.Errorf("%d names are missed: %q", len(missed), missed[:min(len(missed), 20)])
		}
	}
}

func TestTextWithoutChineseLoadsNoDictionary(t *testing.T) {
	kept := segmenter
	defer func() { segmenter = kept }()
	segmenter = nil
	if got := Key("passenger Zoë Müller: order 12345678 failed"); got != "passenger <*>: order <*> failed" {
		t.Error(got)
	}
}

// like is SQL's LIKE by way of a regular expression.
func like(pattern, text string) bool {
	expression := regexp.MustCompile(`(?s)\\.|.`).ReplaceAllStringFunc(pattern, func(part string) string {
		if wild, ok := map[string]string{"%": ".*", "_": "."}[part]; ok {
			return wild
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
	return regexp.MustCompile(`(?s)^` + expression + `$`).MatchString(text)
}

func FuzzAKeysPatternMatchesItsReason(f *testing.F) {
	for _, reason := range append(marked, "", "<*>", strings.Repeat("长_", 3000), "a\xffb\x00") {
		f.Add(unmarked(reason))
	}
	f.Fuzz(func(t *testing.T, reason string) {
		if pattern := Pattern(Key(reason)); len(pattern) > maxPatternBytes || !like(pattern, model.CutReason(reason)) {
			t.Errorf("%q does not match %q", pattern, reason)
		}
	})
}
