"""A step of the guest's clock."""
from .objects import NODE, manifest, shared_pool
from .waiting import eventually


def test_a_schedule_follows_a_step_of_the_clock_either_way(machine, agent):
    schedule = manifest("TimeOfDay", NODE, schedule=[{"time": "8:00", "powerProfile": "day"},
                                                     {"time": "19:00", "powerProfile": "shared"}])
    agent.start(shared_pool(min=1200, max=1800), schedule,
                manifest("PowerProfile", "day", name="day", min=1200, max=2400))

    # The next switch is always hours away, so only the step can bring it about.
    for time, max_khz in ("12:00", 2_400_000), ("03:00", 1_800_000), ("14:00", 2_400_000):
        machine.guest.run(f"date -u -s {time}")
        eventually(machine.all_limits, {(1_200_000, max_khz)})
