import pytest

TALK = (
    "Good morning, everyone, and thank you for joining us today. Before we begin, I would like to remind you that "
    "this meeting is being recorded. Our revenue grew strongly in the last quarter, driven by demand for new products "
    "in Europe and Asia. We opened three factories and hired several hundred engineers. Costs rose as well, mostly "
    "because of higher prices for steel and energy. The board has decided to pay a dividend next spring. We expect "
    "the coming year to be harder, although our order book has never been so full. With that, I will hand over to my "
    "colleague, who will take you through the details and answer your questions."
)


@pytest.fixture
def talk():
    return TALK
