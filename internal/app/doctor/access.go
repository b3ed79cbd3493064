package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

const grantRemedy = "grant what docs/security.md lists, or name this login's service with --role"

func (d Doctor) reachKafka(ctx context.Context) ([]store.Concern, error) {
	switch _, err := d.Kafka.CountBrokers(ctx); {
	case errors.Is(err, stream.ErrRefused):
		return []store.Concern{danger("check the --kafka-* flags; docs/security.md lists each refusal", "%v", err)}, nil
	case err != nil:
		return []store.Concern{danger("check --brokers, the TLS and SASL flags, the network, and that Kafka is running", "cannot reach Kafka: %v", err)}, nil
	}
	return nil, nil
}

func (d Doctor) reachDatabase(ctx context.Context) ([]store.Concern, error) {
	if err := d.LogInToDatabase(ctx); err != nil {
		return dangerOf(err, "check the URI and its login, the network, and that the database is running"), nil
	}
	if _, err := d.State().CheckServer(ctx); err != nil {
		return dangerOf(err, "use the primary of MongoDB 8.0 or PostgreSQL 16, or later"), nil
	}
	return nil, nil
}

// needs is what one service must be allowed.
type needs struct {
	topics    map[string][]kafkalog.Operation
	group     []kafkalog.Operation
	databases map[string]store.Use
}

func (d Doctor) needs() needs {
	type may = []kafkalog.Operation
	ns := d.Namespace
	read, write, both := may{kafkalog.Read}, may{kafkalog.Write}, may{kafkalog.Read, kafkalog.Write}
	return map[string]needs{
		"processor": {
			map[string]may{ns.Commands(): both, ns.Events(): both, ns.Results(): write, ns.DeadLetters(): write},
			read, map[string]store.Use{d.StateName(): store.KeepingState},
		},
		"projector": {map[string]may{ns.Events(): read}, nil, map[string]store.Use{d.ViewsName(): store.KeepingViews}},
		"gateway": {
			map[string]may{ns.Commands(): both, ns.Events(): {kafkalog.Describe}, ns.Results(): read, ns.DeadLetters(): read},
			may{kafkalog.Describe}, map[string]store.Use{d.StateName(): store.Reading, d.ViewsName(): store.Reading},
		},
	}[d.Role]
}

func (d Doctor) kafkaPrivileges(ctx context.Context) (concerns []store.Concern, _ error) {
	var untold error
	compare := func(resource string, rights kafkalog.Rights, needed []kafkalog.Operation) {
		for _, operation := range needed {
			if !rights.Told() {
				untold = fmt.Errorf("%w what a login may do", errUntold)
			} else if !rights.Allow(operation) {
				concerns = append(concerns, danger(grantRemedy, "a %s needs %s on %s", d.Role, operation, resource))
			}
		}
	}
	needs := d.needs()
	for _, topic := range d.topicNames() {
		health, err := d.Kafka.ExamineTopic(ctx, topic)
		if err != nil {
			return concerns, err
		}
		compare("topic "+topic, health.Rights, needs.topics[topic])
	}
	rights, err := d.Kafka.GroupRights(ctx, d.Namespace.Processors())
	if err != nil {
		return concerns, err
	}
	compare("group "+d.Namespace.Processors(), rights, needs.group)
	return concerns, untold
}

func (d Doctor) databasePrivileges(ctx context.Context) (concerns []store.Concern, _ error) {
	for _, name := range []string{d.StateName(), d.ViewsName()} {
		use, needed := d.needs().databases[name]
		if !needed {
			continue
		}
		lacking, err := d.State().Lacks(ctx, name, use)
		if err != nil {
			return concerns, err
		}
		if len(lacking) > 0 {
			concerns = append(concerns, danger(grantRemedy, "on %s a %s needs %s", name, d.Role, strings.Join(lacking, ", ")))
		}
	}
	return concerns, nil
}
