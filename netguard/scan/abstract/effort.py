"""The work of merging and comparing values, which the interpreter pays for with its next step.

One merge of objects that hold one another can take as long as a thousand steps. It is not stopped halfway, as that
would lose what a branch had set.
"""

import threading

_VALUES_PER_STEP = 48


class Effort(threading.local):
    values = 0  # how many were looked at since the last payment

    def take_steps(self) -> int:
        steps, self.values = divmod(self.values, _VALUES_PER_STEP)
        return steps


effort = Effort()
