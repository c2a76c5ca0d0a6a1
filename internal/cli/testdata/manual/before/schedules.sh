crowdpick rule add lapsed.json
sed s/daily/week/ offer.json | crowdpick rule add -
