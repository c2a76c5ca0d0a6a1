package azkaban

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crowdpick/internal/model"
)

type flowFile struct {
	Nodes []flowNode `yaml:"nodes"`
}

type flowNode struct {
	Name   string            `yaml:"name"`
	Type   string            `yaml:"type"`
	Config map[string]string `yaml:"config"`
}

// FlowZip makes a Flow 2.0 archive of one flow, whose one job runs the command.
func FlowZip(flow model.FlowName, command string) ([]byte, error) {
	if strings.TrimSpace(command) == "" {
		return nil, fmt.Errorf("flow %s has no command; set azkaban.flows.%[1]s.command", flow)
	}
	// The job must not have a key named like a flow parameter, which it would beat.
	definition, err := yaml.Marshal(flowFile{Nodes: []flowNode{{Name: "execute", Type: "command", Config: map[string]string{"command": command}}}})
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, file := range [][2]string{{"crowdpick.project", "azkaban-flow-version: 2.0\n"}, {string(flow) + ".flow", string(definition)}} {
		entry, err := writer.Create(file[0])
		if err == nil {
			_, err = io.WriteString(entry, file[1])
		}
		if err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return archive.Bytes(), err
}

// Install creates a project unless it is there, and uploads the flow, which replaces all that the project held.
func (c *Client) Install(ctx context.Context, project string, flow model.FlowName, command string) error {
	archive, err := FlowZip(flow, command)
	if err != nil {
		return err
	}
	said, err := c.call(ctx, managerPath, form(url.Values{"action": {"create"}, "name": {project}, "description": {"A slot for crowdpick's picks"}}), nil)
	if err != nil {
		return err
	}
	if said.Status != "success" && !said.mentions("already exists") {
		return refused("project %s was not created: %s", project, said.why())
	}
	var result struct {
		Version string `json:"version"`
	}
	said, err = c.call(ctx, managerPath, upload(project, archive), &result)
	if err == nil && (said.Error != "" || result.Version == "") {
		return refused("flow %s was not uploaded to %s: %s", flow, project, said.why())
	}
	return err
}

func upload(project string, archive []byte) encoder {
	return func(session string) (string, io.Reader) {
		// Writing to memory cannot fail.
		var body bytes.Buffer
		parts := multipart.NewWriter(&body)
		_ = parts.WriteField("session.id", session)
		_ = parts.WriteField("ajax", "upload")
		_ = parts.WriteField("project", project)
		file, _ := parts.CreateFormFile("file", project+".zip")
		_, _ = file.Write(archive)
		_ = parts.Close()
		return parts.FormDataContentType(), &body
	}
}

// CheckFlow checks that a project holds the flow, and that we may read and run it.
func (c *Client) CheckFlow(ctx context.Context, project string, flow model.FlowName) error {
	type listedFlow struct {
		ID model.FlowName `json:"flowId"`
	}
	var result struct {
		Flows []listedFlow `json:"flows"`
	}
	said, err := c.call(ctx, managerPath, form(url.Values{"ajax": {"fetchprojectflows"}, "project": {project}}), &result)
	if err == nil && said.Error == "" {
		// Of the calls that change nothing, this one needs EXECUTE.
		said, err = c.call(ctx, executorPath, form(aboutFlow("getRunning", project, flow)), nil)
	}
	switch {
	case err != nil:
		return err
	case said.Error != "":
		return c.notInstalled(fmt.Sprintf("project %s: %s", project, said.Error))
	case !slices.Contains(result.Flows, listedFlow{flow}):
		return c.notInstalled(fmt.Sprintf("project %s has no flow %s", project, flow))
	}
	return nil
}
