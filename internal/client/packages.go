package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"crowdpick/internal/model"
)

// Packages lists packages, newest first.
func (c *Client) Packages(ctx context.Context, filter model.PackageFilter) (model.List[model.Package], error) {
	return get[model.List[model.Package]](ctx, c, "/api/packageManager/list", filter)
}

// Package reads one package.
func (c *Client) Package(ctx context.Context, code model.PackageCode) (model.Package, error) {
	return get[model.Package](ctx, c, "/api/packageManager/detail", model.PackageRef{PackageCode: code})
}

// Sample reads a ready package's first rows.
func (c *Client) Sample(ctx context.Context, code model.PackageCode, reveal bool) (model.Sample, error) {
	return get[model.Sample](ctx, c, "/api/packageManager/sample", model.SampleRequest{PackageRef: model.PackageRef{PackageCode: code}, Reveal: reveal})
}

// Download copies a package's file to w, and fails unless it matches the package's checksum.
func (c *Client) Download(ctx context.Context, pkg model.Package, w io.Writer) error {
	sum := sha256.New()
	if err := c.copyTo(ctx, io.MultiWriter(w, sum), "/api/packageManager/download", model.PackageRef{PackageCode: pkg.PackageCode}); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != pkg.SHA256 {
		return fmt.Errorf("the download does not match the checksum of %s; try again", pkg.PackageCode)
	}
	return nil
}

// Cancel stops a queued or running pick, or calls off its retry.
func (c *Client) Cancel(ctx context.Context, code model.PackageCode) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/packageManager/cancel", model.PackageRef{PackageCode: code})
}

// Retry queues a failed pick again.
func (c *Client) Retry(ctx context.Context, code model.PackageCode) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/packageManager/retry", model.PackageRef{PackageCode: code})
}

// SetPriority changes the priority of a package that is queued or has failed.
func (c *Client) SetPriority(ctx context.Context, code model.PackageCode, priority model.Priority) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/packageManager/priority", model.SetPriority{PackageCode: code, Priority: &priority})
}

// DeletePackage removes a package that is ready or has failed, with its file.
func (c *Client) DeletePackage(ctx context.Context, code model.PackageCode) (model.Package, error) {
	return post[model.Package](ctx, c, "/api/packageManager/delete", model.PackageRef{PackageCode: code})
}

// JobLog reads the end of the log of an attempt on the cluster, or of the latest if attempt is 0.
func (c *Client) JobLog(ctx context.Context, code model.PackageCode, attempt int) (model.JobLog, error) {
	return get[model.JobLog](ctx, c, "/api/packageManager/log", model.LogRequest{PackageRef: model.PackageRef{PackageCode: code}, Attempt: attempt})
}

// Callback reports, as an executor does, how an attempt has ended.
func (c *Client) Callback(ctx context.Context, callback model.Callback) error {
	_, err := post[model.Package](ctx, c, "/api/package/callback", callback)
	return err
}
