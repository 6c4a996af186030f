package hivecache

import (
	"context"
	"fmt"
	"time"

	"github.com/lakegate/lakegate/internal/hive"
)

// surveyEvery is how soon a change is noticed on a server that no connection of ours leads to.
const surveyEvery = 30 * time.Second

// survey is what the servers said about their events.
type survey struct {
	taken      time.Time
	epoch      uint64
	databaseID string
	hasHive2   bool  // which has no id for its database, and repeats those of events
	unfit      error // why their events cannot be relied on
	unproven   bool  // a vendor's listener has yet to write an event
}

// currentSurvey returns one that was taken since a connection last failed.
func (f *feed) currentSurvey(ctx context.Context) (*survey, error) {
	if s := f.survey.Load(); s != nil && s.epoch == f.source.Epoch() {
		return s, nil
	}
	return f.takeSurvey(ctx)
}

// surveyIfDue runs beside the barriers, so that a server which is down delays no read. If it fails, so will they.
func (f *feed) surveyIfDue(ctx context.Context) {
	if s := f.survey.Load(); s != nil && (time.Since(s.taken) >= surveyEvery || s.unproven && f.hasEvents(ctx)) {
		_, _ = f.takeSurvey(ctx)
	}
}

func (f *feed) takeSurvey(ctx context.Context) (*survey, error) {
	s := &survey{taken: time.Now(), epoch: f.source.Epoch()}
	profiles, err := f.source.Survey(ctx)
	if err != nil {
		return nil, err
	}
	var first hive.Profile // of those that name their database
	for _, p := range profiles {
		if s.unfit == nil {
			s.unproven, s.unfit = f.fault(ctx, p)
		}
		switch {
		case p.DatabaseID == "":
			s.hasHive2 = true
		case first.DatabaseID == "":
			first = p
		case p.DatabaseID != first.DatabaseID && s.unfit == nil:
			s.unfit = fmt.Errorf("%s and %s are servers of different databases", first.URI, p.URI)
		}
	}
	s.databaseID = first.DatabaseID
	f.survey.Store(s)
	return s, nil
}

// fault says why a server's events cannot be relied on, if they cannot, and whether a first event would change that.
func (f *feed) fault(ctx context.Context, p hive.Profile) (unproven bool, _ error) {
	const listener = "DbNotificationListener"
	kind := p.Listener()
	switch {
	case p.Err != nil:
		return false, fmt.Errorf("%s would not say whether it writes events: %w", p.URI, p.Err)
	case kind == hive.TransactionalListener, kind == hive.UnknownListener && f.hasEvents(ctx):
		return false, nil
	case kind == hive.PlainListener:
		return false, fmt.Errorf("%s writes an event only after its change, and may lose it: move %s from %s to %s",
			p.URI, listener, hive.PlainListeners, hive.TransactionalListeners)
	}
	return kind == hive.UnknownListener, fmt.Errorf("%s shows no sign of writing events: set %s=org.apache.hive.hcatalog.listener.%s on it",
		p.URI, hive.TransactionalListeners, listener)
}

func (f *feed) hasEvents(ctx context.Context) bool {
	current, err := f.source.CurrentEvent(ctx)
	return err == nil && current > 0
}
