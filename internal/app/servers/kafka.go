package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/log/kafkalog"
)

// clusterID is any 16 bytes in base64: clusters on loopback never meet.
const clusterID = "c2F0Y2hlbC1jbHVzdGVyIQ"

// KafkaConfig describes an Apache Kafka cluster in KRaft mode, each node both broker and controller.
type KafkaConfig struct {
	Dir string
	// Jars is the folder of Kafka's jars, which `make kafka-jars` fills.
	Jars string
	// Brokers is 1 if zero.
	Brokers int
	// Properties are added to each node's, or replace them. In a value, {listener} and {controller}
	// stand for the node's own plain listener and its controller listener.
	Properties map[string]string
	// FormatArgs are added to the storage tool's, as with --add-scram.
	FormatArgs []string
	// JavaArgs replace the default, which favours a quick start over peak speed.
	JavaArgs []string
}

// Kafka is a running cluster.
type Kafka struct {
	// Addresses and Brokers line up. A broker's node id is its index plus 1.
	Addresses []string
	Brokers   []*Process
}

// StartKafka returns when every broker has joined. Dir must hold no earlier cluster.
func StartKafka(ctx context.Context, config KafkaConfig) (_ *Kafka, err error) {
	java, err := exec.LookPath("java")
	if err != nil {
		return nil, errors.New("java is not on PATH: Apache Kafka needs Java 17 or later")
	}
	if jars, _ := filepath.Glob(filepath.Join(config.Jars, "kafka_*.jar")); len(jars) == 0 {
		return nil, fmt.Errorf("%q holds no Kafka jars: run `make kafka-jars`", config.Jars)
	}
	cluster := &Kafka{}
	var controllers []string
	for range cmp.Or(config.Brokers, 1) {
		listener, listenerErr := ClaimPort(0)
		controller, controllerErr := ClaimPort(0)
		if err := errors.Join(listenerErr, controllerErr); err != nil {
			return nil, err
		}
		cluster.Addresses, controllers = append(cluster.Addresses, Address(listener)), append(controllers, Address(controller))
		cluster.Brokers = append(cluster.Brokers, &Process{Path: java})
	}
	defer func() {
		if err != nil {
			cluster.Kill()
		}
	}()
	var starting errgroup.Group
	for i := range cluster.Brokers {
		starting.Go(func() error { return cluster.startNode(ctx, config, controllers, i) })
	}
	if err := starting.Wait(); err != nil {
		return nil, err
	}
	return cluster, cluster.AwaitAll(ctx)
}

func (k *Kafka) startNode(ctx context.Context, config KafkaConfig, controllers []string, index int) error {
	data := filepath.Join(config.Dir, "kafka-"+strconv.Itoa(index))
	if err := os.MkdirAll(data, 0o700); err != nil {
		return err
	}
	properties := nodeProperties(data, controllers, index)
	maps.Copy(properties, config.Properties)
	own := strings.NewReplacer("{listener}", "PLAINTEXT://"+k.Addresses[index], "{controller}", "CONTROLLER://"+controllers[index], `\`, `\\`)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		text.WriteString(name + "=" + own.Replace(properties[name]) + "\n")
	}
	file := data + ".properties"
	if err := os.WriteFile(file, []byte(text.String()), 0o600); err != nil {
		return err
	}
	quick := []string{"-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}
	classPath := []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", filepath.Join(config.Jars, "*")}
	node := k.Brokers[index]
	format := slices.Concat(quick, classPath, []string{"kafka.tools.StorageTool", "format", "-t", clusterID, "-c", file}, config.FormatArgs)
	if output, err := exec.CommandContext(ctx, node.Path, format...).CombinedOutput(); err != nil {
		return fmt.Errorf("formatting Kafka's storage: %w\n%s", err, output)
	}
	if config.JavaArgs != nil {
		quick = config.JavaArgs
	}
	node.Log, node.Args = data+".log", slices.Concat(quick, classPath, []string{"kafka.Kafka", file})
	return node.Start()
}

func nodeProperties(data string, controllers []string, index int) map[string]string {
	voters := make([]string, len(controllers))
	for i, address := range controllers {
		voters[i] = fmt.Sprintf("%d@%s", i+1, address)
	}
	copies := strconv.Itoa(min(len(controllers), 3))
	return map[string]string{
		"process.roles":                  "broker,controller",
		"node.id":                        strconv.Itoa(index + 1),
		"controller.quorum.voters":       strings.Join(voters, ","),
		"listeners":                      "{listener},{controller}",
		"advertised.listeners":           "{listener}",
		"controller.listener.names":      "CONTROLLER",
		"inter.broker.listener.name":     "PLAINTEXT",
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"log.dirs":                       data,

		"auto.create.topics.enable":                "false",
		"group.initial.rebalance.delay.ms":         "0",
		"group.min.session.timeout.ms":             "500",
		"offsets.topic.num.partitions":             "2",
		"offsets.topic.replication.factor":         copies,
		"transaction.state.log.num.partitions":     "2",
		"transaction.state.log.replication.factor": copies,
		"transaction.state.log.min.isr":            "1",
		"log.index.size.max.bytes":                 "262144",
		"log.segment.delete.delay.ms":              "1000",
		"log.cleaner.dedupe.buffer.size":           "8388608",
	}
}

// AwaitAll waits until each broker knows of all the others.
func (k *Kafka) AwaitAll(ctx context.Context) error {
	for i, broker := range k.Brokers {
		client := kafkalog.New(kafkalog.Config{Brokers: k.Addresses[i : i+1]})
		err := broker.Await(ctx, func(ctx context.Context) error {
			count, err := client.CountBrokers(ctx)
			if err == nil && count < len(k.Brokers) {
				err = fmt.Errorf("%d of %d brokers have joined", count, len(k.Brokers))
			}
			return err
		})
		client.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// Kill ends every broker at once.
func (k *Kafka) Kill() {
	for _, broker := range k.Brokers {
		broker.Kill()
	}
}
