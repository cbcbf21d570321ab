-- Drop envelopes that this host sent, and their fates.
-- include session
-- include envelopes
each_envelope(1, forget)
return answer()
