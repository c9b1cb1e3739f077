# The standard open-vocabulary split of VidOR, by Gao et al. (2023).
objects:
  base:
    [adult, aircraft, baby, baby_seat, baby_walker, backpack, ball/sports_ball, bat, bench, bicycle,
     bird, bottle, bus/truck, cake, camera, car, cat, cattle/cow, cellphone, chair, child, cup,
     dish, dog, duck, electric_fan, elephant, faucet, fruits, guitar, hamster/rat, handbag, horse,
     kangaroo, laptop, lion, microwave, motorcycle, penguin, piano, refrigerator, screen/monitor,
     sheep/goat, sink, ski, sofa, stool, table, toy, watercraft]
  novel:
    [antelope, bear, bread, camel, chicken, crab, crocodile, fish, frisbee, leopard, oven, panda,
     pig, rabbit, racket, scooter, skateboard, snake, snowboard, squirrel, stingray, stop_sign,
     suitcase, surfboard, tiger, toilet, traffic_light, train, turtle, vegetables]
predicates:
  base:
    [above, away, behind, beneath, bite, caress, carry, grab, hit, hold, hold_hand_of, hug,
     in_front_of, inside, lean_on, lift, next_to, pat, play(instrument), point_to, press, pull,
     push, release, ride, speak_to, touch, towards, use, watch]
  novel:
    [chase, clean, close, cut, drive, feed, get_off, get_on, kick, kiss, knock, lick, open,
     shake_hand_with, shout_at, smell, squeeze, throw, wave, wave_hand_to]
