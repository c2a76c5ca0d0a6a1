crowdpick rule add lapsed.json
crowdpick package generate lapsed --name lapsed --wait
sed s/daily/week/ offer.json | crowdpick rule add -
