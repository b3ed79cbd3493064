.PHONY: chaos chaos-short

chaos: database kafka-jars ## Break a replicated cluster under load, and check every answer (CHAOS_FLAGS=--help)
	go build -o $(BIN)/chaos/ ./cmd/processor ./cmd/projector ./test/chaos
	$(BIN)/chaos/chaos --store $(STORE) --bin $(BIN)/chaos --kafka-jars $(KAFKA_JARS) $(CHAOS_FLAGS)

# One fault of each of these kinds. It asserts no timing.
SHORT_CHAOS_mongo := processor-kill,projector-stop,broker-kill,primary-step-down,commit-failed,commit-unanswered
SHORT_CHAOS_postgres := processor-freeze,primary-kill,primary-crash,table-locked,commit-failed,commit-unanswered
chaos-short:
	$(MAKE) chaos CHAOS_FLAGS='--faults 6 --commands 1000 --in-flight 50 --kinds $(SHORT_CHAOS_$(STORE))'

ci-extra:: chaos-short
