crowdpick rule add lapsed.json
crowdpick package generate lapsed --name lapsed --wait
