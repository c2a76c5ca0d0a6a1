package packs

import (
	"context"

	"crowdpick/internal/model"
)

func checkBatch(codes []model.PackageCode) error {
	if len(codes) == 0 || len(codes) > model.MaxBatch {
		return model.Invalid("packageCodes", "must name from 1 to %d packages", model.MaxBatch)
	}
	return nil
}

// Tag changes the tags of packages, all or none.
func (p *Packs) Tag(_ context.Context, caller model.Caller, request model.TagRequest) (tagged Made, err error) {
	if err := checkBatch(request.PackageCodes); err != nil {
		return tagged, err
	}
	if request.Tags, err = model.CleanTags("tags", request.Tags); err != nil {
		return tagged, err
	}
	if request.Remove, err = model.CleanTags("remove", request.Remove); err != nil {
		return tagged, err
	}
	if len(request.Tags)+len(request.Remove) == 0 {
		return tagged, model.Invalid("tags", `is missing; give "tags" to add, or "remove"`)
	}
	tagged.Items, err = p.store.Tag(caller.Name, request)
	return tagged, err
}

// Transfer gives packages, all or none, to another operator.
func (p *Packs) Transfer(_ context.Context, caller model.Caller, request model.TransferRequest) (moved Made, err error) {
	if request.PackageCode != "" {
		request.PackageCodes = append(request.PackageCodes, request.PackageCode)
	}
	if err := checkBatch(request.PackageCodes); err != nil {
		return moved, err
	}
	if request.Operator, err = model.CleanName("operator", request.Operator); err != nil {
		return moved, err
	}
	moved.Items, err = p.store.Transfer(caller.Name, request.PackageCodes, request.Operator)
	return moved, err
}
