package server

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/pipeline/intake"
)

const uploadPath = "/api/packageManager/uploadPackage"

// sendForm posts names and values in the order given.
func (c caller) sendForm(fields ...string) (status int, reply string) {
	c.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		check(c.t, form.WriteField(fields[i], fields[i+1]))
	}
	check(c.t, form.Close())
	return c.sendRawForm(form.FormDataContentType(), &body)
}

func (c caller) sendRawForm(contentType string, body io.Reader) (status int, reply string) {
	c.t.Helper()
	request := must(http.NewRequestWithContext(c.ctx, http.MethodPost, c.Server()+uploadPath, body))(c.t)
	request.Header = http.Header{"Authorization": {"Bearer " + secretOf(model.RoleOperator)}, "Content-Type": {contentType}}
	response, err := http.DefaultClient.Do(request)
	check(c.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body))(c.t))
}

func (c caller) savedAtOnce(fields ...string) model.Package {
	c.t.Helper()
	status, reply := c.sendForm(fields...)
	if status != http.StatusOK {
		c.t.Fatalf("upload: %d %s", status, reply)
	}
	return parse[model.Package](c.t, reply)
}

func (c caller) waitingUpload(content string) model.Upload {
	c.t.Helper()
	return must(c.Upload(c.ctx, "list.csv", strings.NewReader(content), model.UploadOptions{}))(c.t)
}

func TestUploadSavedInAnyWayGivesTheSamePeople(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	const clean = "user_id,mobile,city\n007,13800001111,北京\n8,13800002222,Paris\n"
	book := excelize.NewFile()
	for i, row := range [][]any{{"User ID", "Mobile", "city"}, {"007", 13800001111, "北京"}, {8, "138 0000 2222", "Paris"}} {
		check(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for name, fields := range map[string][]string{
		"clean":  {"file", clean},
		"messy":  {"file", "\ufeffMarch list\r\n\r\n User ID ;MOBILE;city\r\n007;+86 138-0000-1111;北京\r\n;;\r\n8;13800002222;Paris"},
		"gbk":    {"file", strings.ReplaceAll(clean, "北京", "\xb1\xb1\xbe\xa9"), "encoding", "gbk"},
		"xlsx":   {"file", must(book.WriteToBuffer())(t).String()},
		"double": {"operator", "ann", "file", clean + "8,13900000000,Oslo\n"},
	} {
		pkg := r.savedAtOnce(append(fields, "packageName", name)...)
		equal(t, name, r.file(pkg), clean)
		equal(t, name+": status, origin and key", fmt.Sprint(int(pkg.PullStatus), " ", pkg.Origin, " ", pkg.KeyField), "3 upload user_id")
		equal(t, name+": columns", pkg.Columns, []model.Column{{Name: "user_id"}, {Name: "mobile", Kind: model.KindPhone}, {Name: "city"}})
	}
	bare := r.savedAtOnce("packageName", "bare", "file", "13800001111\n+86 138 0000 1111\nN/A\n13800002222\n")
	equal(t, "a bare list", r.file(bare), "mobile\n13800001111\n13800002222\n")
	equal(t, "its counts", bare.Counts, model.Counts{Read: 3, Written: 2, Dropped: map[model.DropReason]int64{model.DropDuplicate: 1}})
}

func TestUploadIsNotDeduplicatedByWhatPeopleShare(t *testing.T) {
	t.Parallel()
	r := start(t)
	for content, key := range map[string]string{
		"shop_id,phone\n1,13800001111\n1,13800002222\n": "phone",
		"shop_id,age\n1,30\n1,30\n":                     "",
		"name,age\nAnn,30\nBob,31\n":                    "",
	} {
		pkg := r.savedAtOnce("file", content, "packageName", checksum(content))
		equal(t, "key", pkg.KeyField, key)
		equal(t, "file", r.file(pkg), content)
	}
}

func TestUploadShowsItsProblemsAndWaitsForAMendedSave(t *testing.T) {
	t.Parallel()
	r := start(t)
	upload := r.waitingUpload("phone,mail\n13800001111,Ann@Example.com\n1.38E+10,b@example.com\n13800003333\n13800004444,ann@example.com\n")
	equal(t, "records and problems", []int64{upload.Records, upload.ProblemCount}, []int64{2, 2})
	equal(t, "lines", []int{upload.Problems[0].Line, upload.Problems[1].Line}, []int{3, 4})
	equal(t, "sample", upload.Sample.Rows, [][]string{{"138****1111", "a****@example.com"}, {"138****4444", "a****@example.com"}})

	request := model.SaveUpload{UploadID: upload.UploadID, PackageName: "list", Tags: []string{"march"}}
	_, err := r.SaveUpload(r.ctx, request)
	contains(t, fmt.Sprint(err), "line 3", "rounded", "skipProblems")
	request.SkipProblems, request.Columns = true, []model.Column{{Name: "tel", Kind: model.KindPhone}}
	_, err = r.SaveUpload(r.ctx, request)
	contains(t, fmt.Sprint(err), "has 1 entries", "2 columns")

	request.Columns, request.KeyField = append(request.Columns, model.Column{Name: "address", Kind: model.KindEmail}), new("address")
	pkg := must(r.SaveUpload(r.ctx, request))(t)
	equal(t, "file", r.file(pkg), "tel,address\n13800001111,ann@example.com\n")
	equal(t, "drops", pkg.Counts.Dropped, map[model.DropReason]int64{model.DropUnreadable: 2, model.DropDuplicate: 1})
	equal(t, "tags", pkg.Tags, []string{"march"})
	_, err = r.SaveUpload(r.ctx, request)
	equal(t, "a second save", model.CodeOf(err), model.CodeNotFound)
	name := string(pkg.PackageCode) + ".csv"
	equal(t, "files", r.leftovers(), []string{"drops/" + name, "files/packages/" + name})
}

func TestRefusedUploadsLeaveNothing(t *testing.T) {
	t.Parallel()
	r := start(t)
	const list = "phone\n13800001111\n"
	for want, fields := range map[string][]string{
		"file: it holds no people":   {"file", ""},
		"holds no people; check":     {"file", "user_id,phone\n", "packageName", "x"},
		"none of its lines":          {"file", "phone\n1.38E+10\n", "packageName", "x", "skipProblems", "true"},
		"is not a phone":             {"file", "user_id,phone\n1,\"13,800,001,111\"\n", "packageName", "x"},
		"file: is missing":           {"packageName", "x"},
		"is given twice":             {"file", list, "file", list},
		"packagename":                {"file", list, "packagename", "x"},
		"neither true nor false":     {"file", list, "hasHead", "maybe"},
		"keyField":                   {"file", list, "keyField", "nothing"},
		"in the encoding option":     {"file", "id,city\n1,\xb1\xb1\n"},
		"line 2: a quote is never c": {"file", "id,city\n1,\"Oslo\n"},
	} {
		status, reply := r.sendForm(fields...)
		equal(t, want, status, http.StatusBadRequest)
		contains(t, reply, want)
	}
	status, reply := r.sendRawForm("multipart/form-data; boundary=b", strings.NewReader("--b\r\nContent-Disposition: form-data; name=file\r\n\r\n"+list))
	equal(t, "a form cut short", status, http.StatusBadRequest)
	contains(t, reply, "did not arrive whole")

	conn := must(new(net.Dialer).DialContext(r.ctx, "tcp", strings.TrimPrefix(r.Server(), "http://")))(t)
	defer conn.Close()
	must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", uploadPath, secretOf(model.RoleOperator), int64(2<<30+1)))(t)
	equal(t, "past 2 GiB", must(bufio.NewReader(conn).ReadString('\n'))(t), "HTTP/1.1 413 Request Entity Too Large\r\n")
	check(t, conn.Close())
	equal(t, "files", r.leftovers(), nil)
}

func TestUploadsAreBoundedAndExpire(t *testing.T) {
	t.Parallel()
	r := start(t)
	const list = "13800001111\n"
	var ids []model.UploadID
	for range intake.MaxUploads + 1 {
		ids = append(ids, r.waitingUpload(list).UploadID)
	}
	save := func(id model.UploadID) model.ErrorCode {
		_, err := r.SaveUpload(r.ctx, model.SaveUpload{UploadID: id, PackageName: string(id)})
		return model.CodeOf(err)
	}
	equal(t, "the oldest made room", save(ids[0]), model.CodeNotFound)
	_, err := client.New(r.Server(), secretOf(model.RoleAdmin)).Upload(r.ctx, "list", strings.NewReader(list), model.UploadOptions{})
	contains(t, fmt.Sprint(err), "16 uploads are waiting")

	r.clock.Advance(time.Hour - time.Second)
	equal(t, "within the hour", save(ids[1]), "")
	r.clock.Advance(time.Second)
	equal(t, "after it", save(ids[2]), model.CodeNotFound)
	r.poll("the files are gone", func() bool { return len(filesIn(t, r.config.Server.WorkDir())) == 0 })
}

func TestWorkbookDownloadKeepsTextAndIsVerified(t *testing.T) {
	t.Parallel()
	r := start(t)
	pkg := r.savedAtOnce("packageName", "ids", "file", "user_id,note\n007,=1+1\n12345678901234567890,<a>&_x0041_\n")
	var content bytes.Buffer
	check(t, r.DownloadWorkbook(r.ctx, pkg.PackageCode, &content))
	book := must(excelize.OpenReader(bytes.NewReader(content.Bytes())))(t)
	equal(t, "rows", must(book.GetRows("Sheet1"))(t), [][]string{{"user_id", "note"}, {"007", "=1+1"}, {"12345678901234567890", "<a>&_x0041_"}})
	equal(t, "formula", must(book.GetCellFormula("Sheet1", "B2"))(t), "")
	equal(t, "type", must(book.GetCellType("Sheet1", "A3"))(t), excelize.CellTypeInlineString)
	equal(t, "uploaded again", r.savedAtOnce("packageName", "again", "file", content.String()).SHA256, pkg.SHA256)
	contains(t, r.get(model.RoleOperator, "/api/audit/list"), "package.downloaded")

	long := r.savedAtOnce("packageName", "long", "file", "user_id,note\n1,"+strings.Repeat("x", 32768)+"\n")
	contains(t, fmt.Sprint(r.DownloadWorkbook(r.ctx, long.PackageCode, io.Discard)), "record 1", "as CSV")
	putFile(t, r.config.Server.DataDir+"/files"+pkg.FTPPath, "user_id,note\n007,changed\n")
	contains(t, fmt.Sprint(r.DownloadWorkbook(r.ctx, pkg.PackageCode, io.Discard)), "no longer the file")
	equal(t, "work files", filesIn(t, r.config.Server.WorkDir()), nil)
}
