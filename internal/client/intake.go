package client

import (
	"context"
	"io"
	"mime/multipart"
	"net/http"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
)

// Upload streams a file to the server, which says what it makes of it. options has no PackageName.
func (c *Client) Upload(ctx context.Context, fileName string, content io.Reader, options model.UploadOptions) (model.Upload, error) {
	body, pipe := io.Pipe()
	defer body.Close()
	form := multipart.NewWriter(pipe)
	go func() { pipe.CloseWithError(writeForm(form, fileName, content, options)) }()
	header := http.Header{"Content-Type": {form.FormDataContentType()}}
	return decode[model.Upload](c.send(ctx, http.MethodPost, "/api/packageManager/uploadPackage", header, body))
}

func writeForm(form *multipart.Writer, fileName string, content io.Reader, options model.UploadOptions) error {
	for name, values := range params.Encode(options) {
		if err := form.WriteField(name, values[0]); err != nil {
			return err
		}
	}
	file, err := form.CreateFormFile("file", fileName)
	if err != nil {
		return err
	}
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return form.Close()
}

// SaveUpload makes a package of an upload.
func (c *Client) SaveUpload(ctx context.Context, request model.SaveUpload) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/packageManager/saveByUpload", request)
}

// Receive makes a package of a file on the FTP server.
func (c *Client) Receive(ctx context.Context, request model.Receive) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/packageManager/receive", request)
}

// OutGenerate queues a batch of packages from one rule.
func (c *Client) OutGenerate(ctx context.Context, request model.OutGenerate) (model.List[model.Package], error) {
	return post[packages](ctx, c, "/api/ruleManager/outGenerate", request)
}

// DownloadWorkbook writes a package as xlsx.
func (c *Client) DownloadWorkbook(ctx context.Context, code model.PackageCode, to io.Writer) error {
	request := model.DownloadRequest{PackageRef: model.PackageRef{PackageCode: code}, Format: model.FormatXLSX}
	return c.copyTo(ctx, to, "/api/packageManager/download", request)
}
