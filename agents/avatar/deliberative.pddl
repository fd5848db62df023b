; Layer 3: errands for the player.
(define (domain deliberative)
  (:constants mailbox - TL)
  (:abstract (mailed (file ?f)) (available ?f mailbox))

  (:operator run-errand
    :parameters ((file ?f))
    :effect (mailed ?f))

  (:stimulus hurry-up :response continue))
