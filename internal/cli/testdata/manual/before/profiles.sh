crowdpick rule add lapsed.json
crowdpick package generate lapsed --name lapsed --wait
crowdpick profile declare city --type text
