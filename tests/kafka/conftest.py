import pytest

import kafka_rig


@pytest.fixture
def kafka(stack, tmp_path, compiled):
    return stack.enter_context(kafka_rig.Kafka(tmp_path))


@pytest.fixture
def client(stack, kafka):
    return stack.enter_context(kafka_rig.Client(kafka))
