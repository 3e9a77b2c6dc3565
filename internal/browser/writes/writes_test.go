package writes_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"qz/internal/browser/writes"
)

// request reads "METHOD /path body".
func request(line string) writes.Request {
	parts := append(strings.SplitN(line, " ", 3), "")
	return writes.Request{Method: parts[0], URL: "https://shop.example" + parts[1], Body: []byte(parts[2])}
}

func TestAWriteThatLooksHarmlessIsStillAWrite(t *testing.T) {
	for _, line := range []string{
		`POST /search/save q=pears`,
		`DELETE /search`,
		`POST /search _method=delete`,
		`POST /notifications/read`,
		`POST /alerts/create {"query": "{job=1}"}`,
		`POST /survey q1=4&q2=2`,
		`POST /mailing-list email=a@example.com`,
		`POST /filter-rules name=spam`,
		`POST /todos/7/check`,
		`POST /invoices/7/collect`,
		`POST /transfers amount=500&pin=1234`,
		`POST /api/users {"email": "a@example.com", "password": "x"}`,
		`POST /settings/login password=x&new_password=y`,
		`POST /account/2fa/disable code=1`,
		`POST /sql {"query": "drop table pears", "database": "orchard"}`,
		`POST /graphql {"query": "# query\nmutation { star(id: 7) { id } }"}`,
		`POST /graphql {"query": "query A { a } mutation B { b }", "operationName": "B"}`,
		`POST /graphql [{"query": "{ a }"}, {"query": "mutation { b }"}]`,
		`POST /graphql [{"query": "{ a }"}, {"extensions": {"persistedQuery": {"sha256Hash": "ab"}}}]`,
		`POST /reports {"name": "Mine", "definition": {"query": "{ pears }"}}`,
		`POST /rpc [{"method": "user.get"}, {"method": "user.ban"}]`,
	} {
		if !request(line).MayWrite() {
			t.Errorf("taken for harmless: %s", line)
		}
	}
}

func TestReadsSignInsAndStatisticsAreNoWrites(t *testing.T) {
	for _, line := range []string{
		`GET /pears/7/delete`,
		`POST /pears _method=GET`,
		`POST /graphql {"query": "query { issues(text: \"mutation {\") { mutation } }"}`,
		`POST /graphql {"operationName": "GetPears", "extensions": {"persistedQuery": {"sha256Hash": "ab"}}}`,
		`POST /pears/_search {"size": 3}`,
		`POST /pears q=conference&page=2&csrf_token=x`,
		`POST /admin-ajax.php action=query-attachments`,
		`POST /user/login user_name=robin&password=x`,
		`POST / username=robin&password=x&remember=on`,
		`POST /index.php?title=Special:UserLogin wpName=robin&wpPassword=x&force=`,
		`POST /acs SAMLResponse=abc`,
		`POST /g/collect?en=click`,
	} {
		if request(line).MayWrite() {
			t.Errorf("taken for a write: %s", line)
		}
	}
}

func TestEveryValueIsShownInFullButPasswords(t *testing.T) {
	long := strings.Repeat("pear ", 400)
	got := request(`POST /pay {"to": {"iban": "DE1"}, "note": "` + long + `\n", "cvc": "123", "tags": []}`).Shown()
	want := []string{
		"POST https://shop.example/pay", `"cvc" = (hidden)`, `"note" = "` + long + `\n"`, `"tags" = []`, `"to.iban" = "DE1"`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIdentityIgnoresOnlyWhatChangesWithEachLoad(t *testing.T) {
	upload := func(boundary, token, title string) string {
		part := func(name, value string) string {
			return "--" + boundary + "\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + value + "\r\n"
		}
		sent := request("POST /posts " + part("csrf", token) + part("title", title) + "--" + boundary + "--\r\n")
		sent.Header = http.Header{"Content-Type": {"multipart/form-data; boundary=" + boundary}}
		return sent.Identity()
	}
	if upload("a", "1", "Pears") != upload("b", "2", "Pears") {
		t.Error("another boundary and token made another request")
	}
	if request("POST /swap token=BTC").Identity() == request("POST /swap token=ETH").Identity() {
		t.Error("a token that is the subject of the request was ignored")
	}
	if upload("a", "1", "Pears") == upload("a", "1", "Plums") {
		t.Error("another title made the same request")
	}
}
