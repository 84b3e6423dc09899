"""A stream session, from incoming messages to published events. The MQTT service and Kafka share it."""
