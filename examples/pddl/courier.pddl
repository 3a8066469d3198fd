; A courier's bicycle takes parcels round a town. Whatever is in the basket moves with it.
(define (domain courier)
  (:requirements :typing :negative-preconditions :conditional-effects :action-costs)
  (:types place parcel)
  (:constants depot - place)
  (:predicates (here ?p - place) (road ?from ?to - place)
               (at ?x - parcel ?p - place) (carried ?x - parcel))
  (:functions (total-cost) (minutes ?from ?to - place))

  (:action ride
    :parameters (?from ?to - place)
    :precondition (and (here ?from) (road ?from ?to))
    :effect (and (not (here ?from)) (here ?to)
                 (forall (?x - parcel)
                   (when (carried ?x) (and (not (at ?x ?from)) (at ?x ?to))))
                 (increase (total-cost) (minutes ?from ?to))))

  (:action load
    :parameters (?x - parcel ?p - place)
    :precondition (and (here ?p) (at ?x ?p) (not (carried ?x)))
    :effect (and (carried ?x) (increase (total-cost) 1)))

  (:action unload
    :parameters (?x - parcel)
    :precondition (carried ?x)
    :effect (and (not (carried ?x)) (increase (total-cost) 1))))
