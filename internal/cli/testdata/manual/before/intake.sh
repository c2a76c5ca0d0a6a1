crowdpick rule add lapsed.json
