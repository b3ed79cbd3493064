package service

import "github.com/satchel/satchel/pkg/client"

// NewClient returns a client of the namespace, which the caller closes.
func (e *Env) NewClient() (*client.Client, error) {
	return client.New(client.Config{
		Brokers: e.KafkaConfig.Brokers, Namespace: string(e.Namespace), TLS: e.KafkaConfig.TLS, SASL: e.KafkaConfig.SASL, ClientID: e.KafkaConfig.ClientID,
	})
}
