% A building with a sign is taken to be on the network, until the person finds from inside that it is not.
connected(L) :- sign(L), not offline(L).
sign(home).

#defined closed/1. #defined locked/1. #defined offline/1. #defined ordered/1.
