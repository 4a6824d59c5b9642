package pipelines

import (
	"context"

	"holdout/internal/disguise"
)

// surveyFolder finds what in the working folder would give a key away.
func (e Env) surveyFolder(ctx context.Context, keyFiles, command []string) (*disguise.Folder, error) {
	w, log, err := e.open()
	if err != nil {
		return nil, err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	var ingested []string
	for _, source := range sources {
		ingested = append(ingested, source.Name)
	}
	folder, err := disguise.SurveyFolder(".", append(keyFiles, w.Path()), ingested, command)
	if err != nil {
		return nil, err
	}
	for _, name := range folder.Given {
		e.notef("The agent's command names %s, so the agent gets it, though it may give the key away.", name)
	}
	return folder, nil
}

func (e Env) closeFolder(folder *disguise.Folder, dir string) {
	if err := folder.Close(dir); err != nil {
		e.notef("Some files that the agent made are left in %s: %v", dir, err)
	}
}
