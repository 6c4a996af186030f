// Package doctor tries what a configuration names, and says what to change.
//
// Each [Exam] has one subject, such as a server or a location, and runs beside
// the others under a deadline of its own. An exam removes whatever it makes,
// and reports what it could not remove.
package doctor

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Status says whether a finding calls for a change.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Skipped Status = "skip"
	Warning Status = "warn" // lakegate works, but more slowly or less safely than it could
	Failure Status = "fail" // something must change
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fault  Fault  `json:"fault,omitempty"`
	Advice string `json:"advice,omitempty"`
}

// Section is all that was found of one subject.
type Section struct {
	Subject  string    `json:"subject"`
	Findings []Finding `json:"findings"`
}

// Report has a section for each exam, in their order.
type Report struct {
	Sections    []Section `json:"sections"`
	Failures    int       `json:"failures"`
	Warnings    int       `json:"warnings"`
	Interrupted bool      `json:"interrupted"`
}

// Exam is the checks of one subject.
type Exam struct {
	subject string
	run     func(context.Context, *visit)
}

// Unusable stands in for the exam of a subject whose settings could not be put to use.
func Unusable(subject string, err error) Exam {
	return Exam{subject, func(_ context.Context, v *visit) { v.fault("settings", BadSettings, err) }}
}

// Run gives each exam patience for its reads, and as much again for each of its
// probes and their removal. It calls ended as each exam ends, one at a time.
// When ctx ends, it returns once the probes under way have been removed.
func Run(ctx context.Context, exams []Exam, patience time.Duration, ended func(Section)) Report {
	report := Report{Sections: make([]Section, len(exams))}
	done := make(chan int)
	for i, exam := range exams {
		go func() {
			report.Sections[i] = exam.take(ctx, patience)
			done <- i
		}()
	}
	for range exams {
		section := report.Sections[<-done]
		for _, f := range section.Findings {
			switch f.Status {
			case Failure:
				report.Failures++
			case Warning:
				report.Warnings++
			case OK, Skipped:
			}
		}
		ended(section)
	}
	report.Interrupted = ctx.Err() != nil
	return report
}

// stages is how many spans of patience the longest exam can take.
const stages = 4

// take gives up on an exam that is stuck where no context reaches, as in a dead network mount.
func (e Exam) take(ctx context.Context, patience time.Duration) Section {
	v := &visit{patience: patience, interrupted: ctx.Err}
	ctx, cancel := v.within(ctx)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		e.run(ctx, v)
	}()
	select {
	case <-done:
	case <-time.After(stages * patience):
		v.fault("answer", Stuck, fmt.Sprintf("a check has not ended after %s", stages*patience))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return Section{Subject: e.subject, Findings: slices.Clone(v.findings)}
}

// A visit collects the findings of one exam.
type visit struct {
	patience    time.Duration
	interrupted func() error

	mu       sync.Mutex
	findings []Finding
}

func (v *visit) within(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, v.patience, fmt.Errorf("no answer within %s: %w", v.patience, context.DeadlineExceeded))
}

// toTheEnd returns a context for writes. An interrupt does not end it, since a
// write that is cut short could land after the attempt to remove what it made.
func (v *visit) toTheEnd(ctx context.Context) (context.Context, context.CancelFunc) {
	return v.within(context.WithoutCancel(ctx))
}

func (v *visit) ok(check, detail string) { v.add(Finding{Check: check, Status: OK, Detail: detail}) }

func (v *visit) skip(check, why string) { v.add(Finding{Check: check, Status: Skipped, Detail: why}) }

// fault takes an error or a text as its detail. After an interrupt a failure
// says nothing of the subject, so only what was left behind is still reported.
func (v *visit) fault(check string, f Fault, detail any) {
	if v.interrupted() == nil || f == ProbeLeft {
		v.add(Finding{Check: check, Status: remedies[f].status, Detail: fmt.Sprint(detail), Fault: f, Advice: remedies[f].advice})
	}
}

// judge reports f if there is an error, and otherwise that the check has passed.
func (v *visit) judge(check string, err error, f Fault, passed string) bool {
	if err != nil {
		v.fault(check, f, err)
	} else {
		v.ok(check, passed)
	}
	return err == nil
}

func (v *visit) add(f Finding) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.findings = append(v.findings, f)
}

// probeName is new at each call, and is legal for a file and for a Hive table.
func probeName() string { return "lakegate_doctor_" + strings.ToLower(rand.Text()[:12]) }

// firstFew joins the first of many items, and counts the rest.
func firstFew(items []string) string {
	const few = 3
	if len(items) <= few {
		return strings.Join(items, "; ")
	}
	return fmt.Sprintf("%s; and %d more", strings.Join(items[:few], "; "), len(items)-few)
}
