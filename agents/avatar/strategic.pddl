; Layer 2: journeys and files. It knows nothing of streets and doors.
(define (domain strategic)
  (:abstract (is-near (PL ?l)) (:or (next-to ?l) (inside ?l)))
  (:abstract (of-interest (PL ?l)) (:or (connected ?l) (:exists ((file ?f)) (located ?f ?l))))

  (:operator goto
    :parameters ((PL ?from) (PL ?to))
    :precondition (:and (is-near ?from) (of-interest ?to) (:neq ?from ?to))
    :effect (:and (is-near ?to) (:not (is-near ?from))))
  (:operator get-file
    :parameters ((file ?f) (PL ?l))
    :precondition (:and (is-near ?l) (located ?f ?l))
    :effect (own ?f))
  (:operator put-file
    :parameters ((file ?f) (PL ?l))
    :precondition (:and (is-near ?l) (own ?f))
    :effect (located ?f ?l))
  (:operator send-file
    :parameters ((file ?f) (PL ?l) (TL ?t))
    :precondition (:and (is-near ?l) (located ?f ?l) (connected ?l))
    :effect (available ?f ?t))

  (:stimulus alarm :parameters ((PL ?l)) :response continue))
