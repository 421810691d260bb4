"""Each backward function takes the upstream gradient first."""

from nabla import Answer, Case, Student


def softmax(student: Student, case: Case) -> Answer:
    out = student.find("softmax")(case.inputs["x"])
    return Answer({"out": out}, {"x": student.target(case.upstream["dout"], out.copy())})


def normalise(student: Student, case: Case) -> Answer:
    x, gamma = case.inputs["x"], case.inputs["gamma"]
    dx, dgamma, dbeta = student.target(case.upstream["dout"], x, gamma)
    return Answer(grads={"x": dx, "gamma": dgamma, "beta": dbeta})
