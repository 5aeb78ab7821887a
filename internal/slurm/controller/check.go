package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/internal/slurm/translate"
)

func askTree(ctx context.Context) (command.Fields, *command.Accounting, error) {
	settings, err := command.Settings(ctx)
	if err != nil {
		return nil, nil, err
	} else if !settings.HasAccounting() {
		return nil, nil, errors.New("this Slurm has no slurmdbd, and so no list of accounts")
	}
	tree, err := command.AskAccounting(ctx, settings)
	return settings, tree, err
}

// CompareWithSlurm says where a configuration and Slurm's accounts differ.
func CompareWithSlurm(ctx context.Context, c *config.Config) (remarks []string) {
	_, tree, err := askTree(ctx)
	if err != nil {
		return []string{"It was not compared with Slurm's accounts: " + err.Error()}
	}
	unlisted, unknown := c.Compare(tree)
	if len(unlisted) > 0 {
		remarks = append(remarks, fmt.Sprintf("These accounts fall to the default queue, %s: %s.", c.DefaultQueue, strings.Join(unlisted, ", ")))
	}
	if len(unknown) > 0 {
		remarks = append(remarks, fmt.Sprintf("Slurm has no such accounts: %s.", strings.Join(unknown, ", ")))
	}
	return remarks
}

// Draft writes a first configuration, which divides the cluster's GPUs, or its CPUs if it has none.
func Draft(ctx context.Context) (string, error) {
	settings, tree, err := askTree(ctx)
	if err != nil {
		return "", err
	}
	nodes, err := command.Nodes(ctx, settings)
	if err != nil {
		return "", err
	}
	resource, amount := translate.MainResource(nodes)
	return config.Draft(tree, resource, amount), nil
}
