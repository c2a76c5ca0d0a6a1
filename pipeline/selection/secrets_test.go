package selection_test

import (
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

const aesKey = "sixteen byte key"

func encrypted(field, kind, mode string) string {
	return fmt.Sprintf("fields.%s = { kind = %q, aes_key = %q, aes_mode = %q }\n", field, kind, aesKey, mode)
}

func TestValuesThatMariaDBEncrypted(t *testing.T) {
	// TO_BASE64 breaks its lines after 76 letters.
	long := strings.Repeat("北京", 20)
	rig := newMySQL(t).people(t, encrypted("mobile", "phone", "ecb")+encrypted("address", "secret", "ecb"),
		"CREATE TABLE people (id INT PRIMARY KEY, mobile VARCHAR(200), address VARCHAR(200))",
		"INSERT INTO people VALUES (1, '13800001111', '"+long+"'), (2, '+86 138-0000-1111', 'exactly 16 bytes'), (3, '13800003333', ''), (4, NULL, NULL)",
		"UPDATE people SET mobile = TO_BASE64(AES_ENCRYPT(mobile, '"+aesKey+"')), address = TO_BASE64(AES_ENCRYPT(address, '"+aesKey+"'))")
	rig.wantRows(everyone+`,"selectFields":["mobile","address"]`,
		[]string{"13800001111", long}, []string{"+86 138-0000-1111", "exactly 16 bytes"}, []string{"13800003333", ""}, []string{"", ""})
	rig.wantIDs(everyone+`,"distinctFields":["mobile"]`, "1", "3", "4")
	rig.wantIDs(where(`{"Equal":{"mobile":"138 0000 1111"}}`), "1", "2")
	rig.wantIDs(where(`{"NotIn":{"mobile":["13800001111"]}}`), "3", "4")
	rig.wantIDs(where(`{"In":{"address":["`+long+`"]}}`), "1")
	rig.wantIDs(everyone+`,"excludeCondition":[{"conditionMap":{"Equal":{"id":2}}}]`, "3", "4")
	rig.wantRefusal(where(`{"Like":{"mobile":"138%"}}`), "mobile", "encrypted")
	rig.wantRefusal(everyone+`,"sortFields":["mobile"]`, "mobile", "encrypted")
}

// The values come from "openssl enc" and, for GCM, from OpenSSL's library.
func TestValuesThatOpenSSLEncrypted(t *testing.T) {
	fields := encrypted("card", "secret", "ecb") + encrypted("mobile", "phone", "cbc") + encrypted("email", "email", "gcm") +
		"fields.city = { aes_key = '" + aesKey + aesKey + "', aes_mode = 'cbc', aes_iv = 'hex:000102030405060708090a0b0c0d0e0f' }"
	rig := newSQLite(t).people(t, fields, "CREATE TABLE people (id INT PRIMARY KEY, card TEXT, mobile TEXT, email TEXT, city TEXT)",
		`INSERT INTO people VALUES (1, 'X9MuQRMrbvt9WviGyD7Us3upVeqmfgp7IU1lt7aMJ7w=', 'AAECAwQFBgcICQoLDA0ODzezhyXKUZ4k5OKb1QwZXOYFDMzPP8vSK1opel5tPKGK',
			'AAECAwQFBgcICQoLXg/L3lxK8yFyMczLwMAWpoyvKMSg6Z3kn2D6m+Ntmw==', 'NPOlxOX1CaNmtStwxXV7XBIqgECkpKVqhzPIsIfppXM='), (2, '', '', '', '')`)
	rig.wantRows(where(`{"Equal":{"card":"110101199003071234","mobile":"13800001111","email":"ann@example.com","city":"北京 sixteen b"}}`)+
		`,"selectFields":["card","mobile","email","city","md5(mobile)"]`,
		[]string{"110101199003071234", "+86 138-0000-1111", "Ann@Example.com", "北京 sixteen b", md5OfMobile})
}

func TestValueThatWillNotDecryptFailsThePick(t *testing.T) {
	for fault, c := range map[string]struct{ mode, stored string }{
		"never encrypted": {"ecb", "13800001111"},
		"another key":     {"ecb", "JuIXrrE+NLErVglt2AVxuZ4osdeByXAL2csQSgLgImY="},
		"not text":        {"ecb", "+0JszaKCgaPqlVHtalZdxQ=="},
		"cut short":       {"ecb", "X9MuQRMrbvt9WviGyD7Us3up"},
		"only an IV":      {"cbc", "AAECAwQFBgcICQoLDA0ODw=="},
		"half a nonce":    {"gcm", "AAECAwQF"},
		"altered":         {"gcm", "AAECAwQFBgcICQoLXg/L3lxK8yFyMczLwMAWpoyvKMSg6Z3kn2D6m+Ntnw=="},
	} {
		rig := newSQLite(t).people(t, encrypted("mobile", "phone", c.mode),
			"CREATE TABLE people (id INT PRIMARY KEY, mobile TEXT)", "INSERT INTO people VALUES (1, NULL), (4711, '"+c.stored+"')")
		for _, keys := range []string{
			everyone + `,"selectFields":["mobile"]`,
			everyone + `,"distinctFields":["mobile"]`,
			where(`{"NotEqual":{"mobile":"13800002222"}}`),
			where(`{"Equal":{"id":1}}`) + `,"excludeCondition":[{"conditionMap":{"Equal":{"id":4711}}}]`,
		} {
			_, err := rig.try(rig.rule(keys))
			if got := fmt.Sprint(err); !strings.Contains(got, "4711") || !strings.Contains(got, "mobile") || strings.Contains(got, c.stored) || strings.Contains(got, aesKey) {
				t.Errorf("%s: %s\ngives %s, want the row's key and the field, and no secret", fault, keys, got)
			}
		}
	}
}

// What sha256sum and md5sum print for "ann@example.com", "13800001111" and " Ann".
const (
	sha256OfEmail = "71d4f55f72fa128dfb468a1a3901507c804b74316488744d769d7f4b16696476"
	md5OfMobile   = "596348fb29f87debf950ef0af1755126"
	md5OfName     = "a70eaee586dfb413fcf8a8b61e47a4a5"
)

func TestHashesAreOfNormalisedValues(t *testing.T) {
	rig := newSQLite(t).people(t, contactKinds, "CREATE TABLE people (id INT PRIMARY KEY, email TEXT, mobile TEXT, name TEXT)",
		"INSERT INTO people VALUES (1, ' Ann@Example.COM ', '+86 (138) 0000-1111', ' Ann'), (2, ' ', NULL, '')")
	rig.wantRows(everyone+`,"selectFields":["sha256(email)","md5(mobile)","md5(name)","email"]`,
		[]string{sha256OfEmail, md5OfMobile, md5OfName, " Ann@Example.COM "}, []string{"", "", "", " "})
}

func TestASecretDoesNotStandInForTheKeyOfThoseDropped(t *testing.T) {
	const card = "'X9MuQRMrbvt9WviGyD7Us3upVeqmfgp7IU1lt7aMJ7w='"
	rig := newSQLite(t).people(t, encrypted("card", "secret", "ecb"),
		"CREATE TABLE people (id INT PRIMARY KEY, card TEXT)", "INSERT INTO people VALUES (1, "+card+"), (2, "+card+")")
	got := rig.run(`"conditionType":"sql","ruleCondition":"SELECT card FROM people","selectFields":["md5(card)"]`)
	if keys := got.dropped[model.DropDuplicate]; len(keys) != 1 || strings.Contains(keys[0], "110101199003071234") {
		t.Errorf("dropped %q, want one, without the decrypted value", keys)
	}
}
