# The standard open-vocabulary split of VidVRD, by Gao et al. (2023).
objects:
  base:
    [airplane, ball, bicycle, bird, bus, car, dog, domestic_cat, elephant, frisbee, hamster, lion,
     monkey, person, rabbit, sheep, skateboard, snake, sofa, squirrel, tiger, train, turtle, whale,
     zebra]
  novel:
    [antelope, bear, cattle, fox, giant_panda, horse, lizard, motorcycle, red_panda, watercraft]
predicates:
  base:
    [behind, chase, creep_behind, creep_beneath, creep_front, creep_left, creep_right, fall_off,
     faster, fly_above, fly_next_to, fly_past, fly_toward, fly_with, follow, front, jump_beneath,
     jump_front, jump_left, jump_next_to, jump_right, jump_toward, larger, left, lie_behind,
     lie_front, lie_left, lie_next_to, lie_right, move_behind, move_beneath, move_front, move_left,
     move_right, move_with, next_to, play, ride, right, run_behind, run_front, run_left, run_past,
     run_right, run_with, sit_above, sit_front, sit_left, sit_right, stand_behind, stand_front,
     stand_left, stand_next_to, stand_right, stop_behind, stop_front, stop_left, stop_right,
     swim_front, swim_left, swim_right, swim_with, taller, touch, walk_behind, walk_front,
     walk_left, walk_next_to, walk_right, walk_with, watch]
  novel:
    [above, away, beneath, bite, creep_above, creep_away, creep_next_to, creep_past, creep_toward,
     drive, feed, fight, fly_away, fly_behind, fly_front, fly_left, fly_right, hold, jump_above,
     jump_away, jump_behind, jump_past, jump_with, kick, lie_above, lie_beneath, lie_inside,
     lie_with, move_above, move_away, move_next_to, move_past, move_toward, past, pull, run_above,
     run_away, run_beneath, run_next_to, run_toward, sit_behind, sit_beneath, sit_inside,
     sit_next_to, stand_above, stand_beneath, stand_inside, stand_with, stop_above, stop_beneath,
     stop_next_to, stop_with, swim_behind, swim_beneath, swim_next_to, toward, walk_above,
     walk_away, walk_beneath, walk_past, walk_toward]
