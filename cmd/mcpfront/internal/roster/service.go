package roster

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/kube"
)

// This file makes an adapter of one Service, and tells the Service's owner how that has gone.

// remindInterval is how often a mistake that stands is written again. An Event lasts an hour, and is not written twice within it.
const remindInterval = 10 * time.Minute

// service is a Kubernetes Service with the label.
type service struct {
	*kube.Service
	// good is its last annotation that was accepted, and adapter what was made of that. Either may be nil.
	good    *config.Annotation
	adapter *config.Adapter
	// entryOwner has the entry that has added to the adapter, or is nil.
	entryOwner *config.Settings
	findings   map[config.Topic]string
	// recoveries counts the mistakes that have ended since the Service last changed.
	recoveries int
}

func (r *Roster) put(next *kube.Service) {
	s := r.cluster.services[next.Backend()]
	if s != nil && s.Metadata.UID != next.Metadata.UID {
		r.forget(s)
		s = nil
	}
	if s == nil {
		s = &service{Service: &kube.Service{}, findings: map[config.Topic]string{}}
		r.cluster.services[next.Backend()] = s
	}
	isSame := s.Metadata.Annotations == next.Metadata.Annotations && reflect.DeepEqual(s.Spec, next.Spec)
	if s.Metadata.Version != next.Metadata.Version {
		s.recoveries = 0
	}
	if s.Service = next; !isSame {
		// The team is told of a mistake again after each attempt to mend it.
		if r.adapt(s); s.findings[config.InvalidService] != "" {
			r.cluster.record(s, config.InvalidService)
		}
	}
}

func (r *Roster) forget(s *service) {
	r.cluster.forgetFindings(s)
	delete(r.cluster.services, s.Backend())
	r.stale = true
}

// adapt gives a Service its adapter. After a mistake it goes on with the last good annotation, but only at the address that it has now.
func (r *Roster) adapt(s *service) {
	before := s.adapter
	s.entryOwner, r.stale = r.entryOwner(s.Backend()), true
	annotation, err := parseAnnotation(s.Metadata.Annotations.Backend)
	if err == nil {
		s.adapter, err = r.adapterOf(s, annotation)
	}
	finding := config.Finding{Topic: config.InvalidService}
	if err == nil {
		s.good = annotation
	} else if s.adapter, finding.Text = nil, err.Error(); s.good != nil {
		if s.adapter, err = r.adapterOf(s, s.good); err == nil {
			finding.Text += "; the last good annotation stays in use"
		}
	}
	if s.adapter == nil || before == nil || !before.Service.SameAs(s.adapter.Service) {
		r.cluster.forgetFindings(s)
	}
	r.cluster.note(s, finding)
}

func (c *cluster) forgetFindings(s *service) {
	for topic := range s.findings {
		delete(s.findings, topic)
		c.record(s, topic)
	}
}

func parseAnnotation(text string) (*config.Annotation, error) {
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("it has the label %s, but lacks the annotation %s, such as openapi: {port: 8080, path: /openapi.json}", kube.Label, kube.Annotation)
	}
	annotation, err := config.ParseAnnotation(text)
	if err != nil {
		return nil, fmt.Errorf("the annotation %s: %w", kube.Annotation, err)
	}
	return annotation, nil
}

func (r *Roster) adapterOf(s *service, annotation *config.Annotation) (*config.Adapter, error) {
	address, err := s.Address(annotation.Port())
	if err != nil {
		return nil, err
	}
	made, err := cmp.Or(s.entryOwner, r.own.Settings).AdapterFor(config.Exposed{Namespace: s.Metadata.Namespace, Name: s.Metadata.Name, Address: address, Annotation: annotation})
	if err != nil {
		return nil, err
	}
	made.Home, made.Created = s.Metadata.UID+" "+address.Addr().String(), s.Metadata.Created
	made.Tell = func(ctx context.Context, finding config.Finding) {
		r.tell(ctx, func(context.Context) {
			// An adapter that is being replaced no longer speaks for the Service. One may outlast a label that is gone for just a moment.
			if now := r.cluster.services[made.Name]; now != nil && now.adapter != nil && now.adapter.Service.SameAs(made.Service) {
				r.cluster.note(now, finding)
			}
		})
	}
	return &made, nil
}

// note writes an Event for a finding that is new. The end of a mistake is told by saying again what is published.
func (c *cluster) note(s *service, finding config.Finding) {
	if s.findings[finding.Topic] == finding.Text {
		return
	}
	s.findings[finding.Topic] = finding.Text
	if c.record(s, finding.Topic); finding.Text == "" {
		s.recoveries++
		c.record(s, config.Published)
	}
}

func (c *cluster) record(s *service, topic config.Topic) {
	c.recorder.Record(kube.Event{Service: s.Service, Warning: topic != config.Published, Reason: string(topic), Message: s.findings[topic], Episode: s.recoveries})
}

func (c *cluster) remind() {
	for _, s := range c.services {
		for topic := range s.findings {
			if topic != config.Published {
				c.record(s, topic)
			}
		}
	}
}
