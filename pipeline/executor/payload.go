package executor

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/magiconair/properties"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
)

// PropertiesEnv is the variable in which Azkaban names the file of a job's properties.
const PropertiesEnv = "JOB_PROP_FILE"

// ReadPayload reads the payload from a job's properties file.
func ReadPayload(path string) (model.Payload, error) {
	loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
	job, err := loader.LoadFile(path)
	if err != nil {
		return model.Payload{}, fmt.Errorf("cannot read the job's properties: %w; check %s", err, PropertiesEnv)
	}
	encoded, ok := job.Get(model.PayloadParameter)
	if !ok {
		return model.Payload{}, fmt.Errorf("the job has no property %s; start this flow by generating a package in crowdpick", model.PayloadParameter)
	}
	return DecodePayload(encoded)
}

// DecodePayload reads the value of model.PayloadParameter. It checks only what a callback needs.
func DecodePayload(encoded string) (payload model.Payload, err error) {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		err = json.Unmarshal(text, &payload)
	}
	if err == nil && (payload.PackageCode == "" || payload.CallbackURL == "") {
		err = errors.New("it lacks packageCode or callbackUrl")
	}
	if err != nil {
		return payload, fmt.Errorf("%s is not Base64 of a payload: %w; check that the job sets no property of that name itself", model.PayloadParameter, err)
	}
	return payload, nil
}

// checkPayload finds, before any work, what would fail after it.
func checkPayload(payload model.Payload) error {
	if payload.SQL == "" || len(payload.SelectFields) == 0 {
		return model.Lasting(codePayload, errors.New("the payload lacks sql or selectFields; run the same version of crowdpick as the server"))
	}
	if payload.DropsSQL != "" {
		if err := files.CheckPath(payload.DropsPath); err != nil {
			return err
		}
	}
	return files.CheckPath(payload.FTPPath)
}
