now: 1711846000 # minutes before the clocks go forward
created: "2024-02-29T23:59:59Z"
spec:
  timeZone: Europe/Dublin
  schedule: [{time: "1:30"}, {time: "23:59:59", days: [Sun, tuesday]}]
