"""One stream of a service, from its messages to what is published. MQTT and Kafka share it."""
