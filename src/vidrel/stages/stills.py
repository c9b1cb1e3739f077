from vidrel.core.regions import Regions
from vidrel.core.timeline import Timeline
from vidrel.report.stills import Stills, take_stills
from vidrel.stages.job import Job, Outcomes, Task


def compute(job: Job) -> Outcomes:
    def stills(task: Task) -> Stills:
        return take_stills(task.path, task.read("sample", Timeline), task.read("regions", Regions))

    return job.each(stills)
