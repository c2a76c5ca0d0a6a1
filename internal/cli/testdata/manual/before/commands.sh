crowdpick rule add offer.json
