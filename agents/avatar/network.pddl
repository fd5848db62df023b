; The worm's two layers, in standard PDDL.
(define (domain packets)
  (:requirements :strips :typing)
  (:types computer)
  (:predicates (runs-on ?c - computer) (link ?a ?b - computer) (cracked ?c - computer) (down ?c - computer))
  (:action crack
    :parameters (?from ?to - computer)
    :precondition (and (runs-on ?from) (link ?from ?to))
    :effect (cracked ?to))
  (:action hop
    :parameters (?from ?to - computer)
    :precondition (and (runs-on ?from) (link ?from ?to) (cracked ?to))
    :effect (and (runs-on ?to) (not (runs-on ?from))))
  (:action wipe
    :parameters (?c - computer)
    :precondition (runs-on ?c)
    :effect (down ?c)))

(define (domain campaign)
  (:abstract (held ?c - computer) (and (runs-on ?c) (cracked ?c)))
  (:action occupy :parameters (?c - computer) :effect (held ?c))
  (:action sabotage :parameters (?c - computer) :precondition (held ?c) :effect (down ?c)))
