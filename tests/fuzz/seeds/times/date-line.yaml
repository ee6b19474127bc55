now: 1325200000 # Samoa had no 30 December 2011
spec:
  timeZone: Pacific/Apia
  schedule: [{time: "12:00", days: [Fri]}, {time: "00:00"}]
