; Flour goes to the bakery and a cake to the school. The direct road home is the slow one.
;
;   thusly plan examples/pddl/courier.pddl examples/pddl/morning.pddl
(define (problem morning)
  (:domain courier)
  (:objects bakery school bridge - place flour cake - parcel)
  (:init (here depot) (at flour depot) (at cake bakery)
         (road depot bakery)  (= (minutes depot bakery) 4)
         (road bakery school) (= (minutes bakery school) 3)
         (road school depot)  (= (minutes school depot) 12)
         (road school bridge) (= (minutes school bridge) 2)
         (road bridge depot)  (= (minutes bridge depot) 5))
  (:goal (and (at flour bakery) (at cake school) (here depot)))
  (:metric minimize (total-cost)))
