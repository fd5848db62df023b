; Layer 1: what the person's body can do. A PL is a physical location, and a TL one on the network.
(define (domain situated)
  (:operator move
    :parameters ((PL ?from) (PL ?to))
    :precondition (:and (next-to ?from) (street ?from ?to))
    :effect (:and (next-to ?to) (:not (next-to ?from))))
  (:operator open-door
    :parameters ((PL ?l))
    :precondition (:and (:or (next-to ?l) (inside ?l)) (closed ?l) (:not (locked ?l)))
    :effect (:not (closed ?l)))
  (:operator go-inside
    :parameters ((PL ?l))
    :precondition (:and (next-to ?l) (:not (closed ?l)))
    :effect (:and (inside ?l) (:not (next-to ?l))))
  (:operator go-outside
    :parameters ((PL ?l))
    :precondition (:and (inside ?l) (:not (closed ?l)))
    :effect (:and (next-to ?l) (:not (inside ?l))))
  (:operator take-file
    :parameters ((file ?f) (PL ?l))
    :precondition (:and (inside ?l) (located ?f ?l))
    :effect (own ?f))
  (:operator insert-file
    :parameters ((file ?f) (PL ?l))
    :precondition (:and (inside ?l) (own ?f))
    :effect (located ?f ?l))
  (:operator upload-file
    :parameters ((file ?f) (PL ?l) (TL ?t))
    :precondition (:and (inside ?l) (located ?f ?l) (connected ?l))
    :effect (available ?f ?t))

  ; An alarm somewhere else is left to the layers above.
  (:stimulus alarm
    :parameters ((PL ?l))
    :precondition (inside ?l)
    :response (goal (next-to ?l))))
