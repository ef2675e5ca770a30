package redact_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/redact"
)

func TestJSON(t *testing.T) {
	const hidden = `"[redacted]"`
	for _, c := range []struct{ why, document, want string }{
		{"nothing", "", ""},
		{"both keys, with the layout kept", `{ "aadClientSecret" : "x" , "a":1,"aadClientCertPassword":"y"}`, `{ "aadClientSecret" : ` + hidden + ` , "a":1,"aadClientCertPassword":` + hidden + `}`},
		{"deep, in another case", `{"a":[{"AADCLIENTSECRET":"x"}]}`, `{"a":[{"AADCLIENTSECRET":` + hidden + `}]}`},
		{"an escaped key", `{"aadClient\u017fecre\u0074":"x"}`, `{"aadClient\u017fecre\u0074":` + hidden + `}`},
		{"a number and a list", `{"password":1234,"client_secret":["x"]}`, `{"password":` + hidden + `,"client_secret":` + hidden + `}`},
		{"a key given twice", `{"secret":"x","secret":""}`, `{"secret":` + hidden + `,"secret":""}`},
		{"a quoted configuration", `{"a":"{\"aadClientSecret\":\"x\"}"}`, `{"a":` + hidden + `}`},
		{"broken JSON", `{"aadClientSecret":"x`, hidden},
		{"too deep to read", strings.Repeat("[", 100) + strings.Repeat("]", 100), hidden},
		{"unset secrets", `{"aadClientSecret":"","aadClientCertPassword":null,"fromSecret":true}`, ""},
		{"lookalikes", `{"secretName":"a","aadClientCertPath":"/a","cloudConfigType":"secret"}`, ""},
	} {
		want, secret := c.want, c.want != ""
		if !secret {
			want = c.document
		}
		document := []byte(c.document)
		if got := redact.JSON(document); string(got) != want || redact.HasSecret(document) != secret || string(document) != c.document {
			t.Errorf("%s: got %s, and HasSecret is %t", c.why, got, redact.HasSecret(document))
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"a":[{"aadClientSecret":"x"}],"b":1}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		var config struct{ AADClientSecret string }
		got := redact.JSON(document)
		if len(strings.TrimSpace(string(got))) > 0 && !json.Valid(got) {
			t.Fatalf("%q is not JSON", got)
		}
		if _ = json.Unmarshal(got, &config); config.AADClientSecret != "" && config.AADClientSecret != "[redacted]" {
			t.Fatalf("%q still has its secret", got)
		}
	})
}
