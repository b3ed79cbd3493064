.PHONY: chaos chaos-short

chaos: mongod kafka-jars ## Break a replicated cluster under load, and check every answer (CHAOS_FLAGS=--help)
	go build -o $(BIN)/chaos/ ./cmd/processor ./cmd/projector ./test/chaos
	$(BIN)/chaos/chaos --bin $(BIN)/chaos --kafka-jars $(KAFKA_JARS) $(CHAOS_FLAGS)

# One fault of each of these kinds. It asserts no timing.
chaos-short: mongod kafka-jars
	$(MAKE) chaos CHAOS_FLAGS='--faults 6 --commands 1000 --in-flight 50 \
		--kinds processor-kill,projector-stop,broker-kill,primary-step-down,commit-failed,commit-unanswered'

ci-extra:: chaos-short
